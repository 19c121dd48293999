"""What a sweep or a search found, in words."""

from tokenizer_lab.decision.gates import GATE_METRICS, Check
from tokenizer_lab.decision.optimiser import Optimum, SmallestSize
from tokenizer_lab.decision.policy import Policy
from tokenizer_lab.decision.sweep import Sweep
from tokenizer_lab.decision.verdict import troubled
from tokenizer_lab.views.numbers import percent
from tokenizer_lab.views.verdict import name_of, reasons


def about_sweep(sweep: Sweep, what: str) -> str:
    points, largest = sweep.points, sweep.largest_passing
    if largest is None:
        closest = min(points, key=lambda share: points[share].worst["change"] or 0)
        worst = points[closest].worst
        return (
            f"No share of {what} passes. The closest is {closest:.3g}%, where "
            f"{worst['corpus']} changes by {percent(worst['change'])}."
        )
    sentence = f"The largest share of {what} that passes is {largest:.3g}%."
    if beyond := next((point for share, point in points.items() if share > largest), None):
        check = troubled(beyond.checks)[0]
        sentence += f" Past it, {check.measure.corpus or name_of(check).lower()} reaches its limit."
    return sentence


def about_optimum(optimum: Optimum, policy: Policy) -> str:
    unseen, lead = optimum.unseen, "On held-out text that it was not tuned on"
    cost, worst = percent(unseen.traffic_change), unseen.worst
    if optimum.unmet:
        return _clash(optimum.unmet)
    if ginis := optimum.ginis:
        return (
            f"{lead}, the Gini across languages goes from {ginis[0]:.3f} to {ginis[1]:.3f}, and "
            f"traffic cost by {cost}."
        )
    if not any(row["change"] for row in unseen.rows):
        hint = "" if policy.traffic else " Traffic is equal shares until you set your own."
        return f"No mix that passes the gates is clearly cheaper than the baseline's.{hint}"
    return (
        f"{lead}, this mix changes traffic cost by {cost}, and the worst corpus, "
        f"{worst['corpus']}, by {percent(worst['change'])}."
    )


def about_smallest(found: SmallestSize) -> str:
    if not found.size:
        return "No vocabulary size passes with this mix. Find the best mix first."
    return (
        f"The smallest vocabulary that passes is {found.size:,}, against the baseline at "
        f"{found.baseline_size:,}."
    )


def _clash(unmet: list[Check]) -> str:
    first = unmet[0]
    same = [check.measure for check in unmet if check.gate == first.gate]
    reached = [bound for m in same if m.value is not None for bound in m.interval or [m.value]]
    remedy = "Add the text that it needs, or remove that gate."
    if reached:
        bound = min(reached) if first.gate.max is None else max(reached)
        shown = GATE_METRICS[first.gate.metric].show(bound)
        remedy = f"A limit just past {shown} on {name_of(first).lower()} would let it pass."
    return f"No mix meets all the gates. With the closest: {' '.join(reasons(unmet))} {remedy}"
