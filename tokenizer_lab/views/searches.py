"""What a sweep or the optimiser found, in words."""

from tokenizer_lab.decision.gates import Check
from tokenizer_lab.decision.optimiser import Optimum, Result
from tokenizer_lab.decision.policy import Policy
from tokenizer_lab.decision.sweep import Sweep
from tokenizer_lab.views.checks import if_applied, name_of, reasons
from tokenizer_lab.views.numbers import percent
from tokenizer_lab.views.sentences import about_trial

_SET_TRAFFIC = "Traffic is equal shares until you set your own."


def about_sweep(sweep: Sweep, what: str) -> str:
    if not sweep.largest:
        return f"No share of {what} passes every gate."
    largest = sweep.largest.percent
    sentence = f"The largest share of {what} that passes is {largest:.3g}%."
    beyond = [point for share, point in sweep.points.items() if share > largest][:1]
    checks = (check for point in beyond for check in point.unmet)
    if check := next((c for c in checks if c.measure.corpus not in sweep.untrained), None):
        sentence += f" Past it, {check.measure.corpus or name_of(check).lower()} reaches its limit."
    return sentence


def sweep_notes(sweep: Sweep, policy: Policy) -> list[str]:
    """The best share for the traffic, and whatever would keep a named share from Continue."""
    cheapest, within = sweep.cheapest, sweep.within_limits

    def cost(share: float) -> str:
        return percent(sweep.points[share].traffic_change)

    notes = [
        f"Your traffic needs the fewest tokens at {cheapest.percent:.3g}%, a change of "
        f"{cost(cheapest.percent)}."
    ]
    if within:
        notes.append(
            f"Up to {within.percent:.3g}%, every corpus keeps its limits, and only the gate on "
            f"traffic cost is in the way: there it is {cost(within.percent)}."
        )
    named = (sweep.largest, cheapest) if sweep.largest else (within or cheapest,)
    for share in {share.percent: share for share in named if share}.values():
        is_said = {"traffic_cost"} if share is within else set()
        if unmet := [check for check in share.answer.unmet if check.gate.metric not in is_said]:
            notes += ["A sweep can't weigh every gate."] * bool(sweep.largest)
            notes.append(if_applied(unmet, f"A share of {share.percent:.3g}%"))
    return notes if sweep.largest or policy.has_traffic else [*notes, _SET_TRAFFIC]


def about_optimum(optimum: Optimum) -> str:
    judged, unmet, policy = optimum.answer, optimum.answer.unmet, optimum.answer.policy
    baseline = f"the baseline ({judged.baseline.name})"
    no_better = f"No mix was found that is cheaper than {baseline} within the gates."
    if optimum.result is Result.BASELINE_IS_BEST:
        lead = "No mix was found that is fairer than the baseline." if optimum.ginis else no_better
        return lead if policy.has_traffic or optimum.ginis else f"{lead} {_SET_TRAFFIC}"
    if optimum.result is Result.NONE_PASSES:
        clash = _clash([check for check in unmet if check.gate.kind.follows])
        saves_nothing = judged.traffic_change >= 0 and not judged.traffic.gap
        return f"{no_better} {clash}" if saves_nothing else clash
    if ginis := optimum.ginis:
        parts = [
            f"On held-out text that it was not tuned on, the Gini across languages goes from "
            f"{ginis[0]:.3f} to {ginis[1]:.3f}. {about_trial(judged)}"
        ]
    else:
        is_start = optimum.result is Result.START_IS_BEST
        parts = ["The mix that it started from is the best one found."] if is_start else []
        parts.append(about_trial(judged))
        if optimum.unseen:
            unseen = percent(optimum.unseen.traffic_change)
            half = "the half of the held-out text that it was not tuned on"
            parts.append(f"On {half}, the cost changes by {unseen}.")
        elif not is_start:
            parts.append("It was tuned on all of the held-out text, so other text may gain less.")
        if judged.traffic_change >= 0:
            parts.append(no_better)
    if unmet:
        parts.append("Fairness ignores the gates." if ginis else "A search can't weigh every gate.")
    return " ".join([*parts, if_applied(unmet)]).strip()


def _clash(unmet: list[Check]) -> str:
    first = unmet[0]
    same = [check.measure for check in unmet if check.gate == first.gate and not check.measure.gap]
    reached = [bound for m in same if m.value is not None for bound in m.interval or [m.value]]
    remedy = ""
    if reached:
        bound = min(reached) if first.gate.max is None else max(reached)
        shown = first.gate.kind.metric.show(bound)
        remedy = f" A limit just past {shown} on {name_of(first).lower()} would let that gate pass."
    return f"No mix meets all the gates. With the closest: {' '.join(reasons(unmet))}{remedy}"
