"""What a sweep or the optimiser found, in words."""

from tokenizer_lab.decision.costs import TrafficLine
from tokenizer_lab.decision.gates import Gap, loosest
from tokenizer_lab.decision.optimiser import Optimum, Result
from tokenizer_lab.decision.policy import Policy
from tokenizer_lab.decision.sweep import Sweep
from tokenizer_lab.errors import listing
from tokenizer_lab.metrics.table import premium_gini
from tokenizer_lab.views.common.numbers import share
from tokenizer_lab.views.common.sentences import (
    about_trial,
    capitalised,
    more_or_fewer,
    overall_change,
)
from tokenizer_lab.views.decide.checks import gate_name, in_brief, limit_of, reasons, warning_about

_NO_TRAFFIC = (
    "You have not set your traffic, which is how much of each corpus you will serve. So the total "
    "assumes an equal amount of each."
)


def about_sweep(sweep: Sweep, what: str) -> str:
    """How far the share can go."""
    if sweep.largest:
        so_far = (
            ", as far as measured,"
            if any(c.awaits_evidence for c in sweep.largest.answer.unmet)
            else ""
        )
        return f"The largest share of {what} that passes{so_far} is {sweep.largest.percent:.3g}%."
    if within := sweep.within_limits:
        limit = within.answer.policy.change_limit
        cost = (
            "missing a limit" if limit is None else f"needing over {100 * limit:.3g}% more tokens"
        )
        most = f"{capitalised(what)} can take up to {within.percent:.3g}% of the mix"
        return f"{most} without any corpus {cost}."
    if size := sweep.larger_size:
        return f"No share of {what} passes against a baseline with more slots. Use {size:,} slots."
    return f"No share of {what} keeps every corpus within its limits."


def sweep_notes(sweep: Sweep, what: str, policy: Policy) -> list[str]:
    """Notes on what limits the share, on the cheapest share, and on the drawbacks of either."""
    edge = sweep.edge
    cheapest = sweep.cheapest
    notes = []
    if edge and (past := sweep.first_past_the_edge):
        notes.append(
            f"The lab stops at {edge.percent:.3g}% for this reason: with {what} at {past[0]:.3g}%, "
            f"{in_brief(past[1])}."
        )
    if gaps := [f"{percent:.3g}%" for percent in sweep.gaps]:
        notes.append(f"Some smaller shares miss a limit: {listing(gaps, 4)}.")
    within = sweep.within_limits
    if sweep.largest or policy.has_traffic or not edge:
        which = "The cheapest share that passes" if sweep.largest else "The cheapest share"
        notes.append(f"{which} is {cheapest.percent:.3g}%, with {overall_change(cheapest.answer)}.")
    named = (sweep.largest, cheapest) if sweep.largest else (edge or cheapest,)
    for each in {each.percent: each for each in named if each}.values():
        notes.append(
            warning_about(
                each.answer, f"A share of {each.percent:.3g}%", at_any_cost=each is within
            )
        )
    if within:
        notes.append(
            "You also have a second limit, on the total number of tokens. With "
            f"{what} at {within.percent:.3g}%, the tokenizer needs "
            f"{overall_change(within.answer)}, and your second limit does not allow that. No share "
            "meets both limits."
        )
    if not policy.has_traffic:
        notes.append(_NO_TRAFFIC)
    return [note for note in notes if note]


def break_even(line: TrafficLine, subject: str, what: str) -> str:
    """For which traffic a tokenizer needs fewer tokens than its baseline."""
    side = "more" if line.change(1) < 0 else "less"
    if line.break_even is not None:
        part = share(
            round(line.break_even, 2) if 0.01 < line.break_even < 0.99 else line.break_even
        )
        return f"{subject} saves tokens only if {side} than {part} of traffic is {what}."
    if line.change(0.5) < 0:
        return f"{subject} saves tokens with any share of {what} in the traffic."
    return f"{subject} saves no tokens with any share of {what} in the traffic."


def about_optimum(optimum: Optimum) -> str:
    answer = optimum.answer
    unmet = optimum.answer.unmet
    policy = optimum.answer.policy
    baseline = f"the baseline ({answer.baseline.name})"
    no_better = f"The search found no mix that meets your limits and is cheaper than {baseline}."
    if optimum.result is Result.BASELINE_IS_BEST:
        lead = "No mix was found that is fairer than the baseline." if optimum.ginis else no_better
        return lead if policy.has_traffic or optimum.ginis else f"{lead} {_NO_TRAFFIC}"
    if optimum.result is Result.NONE_PASSES:
        if size := optimum.larger_size:
            baseline_size = answer.baseline.scores.vocab_size
            return (
                f"No mix passes at {answer.candidate.size:,} slots against a baseline of "
                f"{baseline_size:,}. Use {size:,} slots, and search again."
            )
        return _conflict(optimum)
    if ginis := optimum.ginis:
        parts = [
            f"The Gini across languages goes from {ginis[0]:.3f} to {ginis[1]:.3f}.",
            about_trial(answer),
        ]
    else:
        is_start = optimum.result is Result.START_IS_BEST
        parts = ["The mix that the search started from is the best one found."] if is_start else []
        parts.append(about_trial(answer))
        if cheaper := optimum.passes_now:
            cost = more_or_fewer(cheaper.traffic_change, digits=True)
            parts.append(
                "This mix should meet the limits with more text too. The search also found a "
                f"cheaper mix, which needs {cost} but may cross a limit with more text."
            )
        elif answer.may_cross and optimum.rounds[-1].ranges:
            parts.append("The search found no mix that is sure to pass with more text.")
        if answer.traffic_change >= 0:
            parts.append(no_better)
    if optimum.result is Result.BETTER_MIX:
        parts.append(
            "The search tuned this mix on the held-out text, so the saving on unseen text may be a "
            "little smaller."
        )
    if unmet and ginis:
        parts.append("The search for the fairest mix ignores the gates.")
    return " ".join([*parts, warning_about(answer, "This mix")]).strip()


def about_stopping(optimum: Optimum) -> str:
    """What is kept of a search that did not run to its end."""
    lead = f"Stopped after round {len(optimum.rounds)}"
    if optimum.has_answer:
        return f"{lead}, with the best mix so far. {about_optimum(optimum)}"
    closest = optimum.answer
    why = f"With the closest mix, {in_brief(closest.unmet[0])}."
    return f"{lead}, before any mix passed. {why} {about_trial(closest)}"


def about_round(optimum: Optimum) -> str:
    """The mix that a search tried last."""
    latest = optimum.rounds[-1]
    lead = f"Round {len(optimum.rounds)}"
    if optimum.ginis:
        return f"{lead}: the Gini across languages is {premium_gini(latest.rows) or 0:.3f}."
    if unmet := latest.unmet:
        state = f"but {in_brief(unmet[0])}"
    elif latest.may_cross:
        state = "and this mix passes, but may cross a limit with more text"
    else:
        state = (
            "and this mix passes, also with more text" if latest.ranges else "and this mix passes"
        )
    return f"{lead}: {overall_change(latest)}, {state}."


def _conflict(optimum: Optimum) -> str:
    """The limits that no mix keeps together, and the values at which the closest mix would pass."""
    checks = optimum.in_conflict
    missed = [check for check in checks if not check.passes]
    gaps = {check.measure.gap for check in optimum.answer.unmet} - {None, Gap.SAME_AS_BASELINE}
    if gaps or not missed:
        return f"No mix meets all the gates. {' '.join(reasons(optimum.answer.unmet))}"
    limits = listing([f"{gate_name(c.gate)} ({limit_of(c.gate)})" for c in checks], len(checks))
    lead = (
        f"These limits conflict: {limits}."
        if checks[1:]
        else f"The limit that is missed is on {limits}."
    )
    loosened = (f"{gate_name(c.gate)} {limit_of(loosest(c))}" for c in missed)
    return (
        f"No mix meets all the gates. {lead} "
        f"The closest mix would pass with {listing(loosened, len(missed))}."
    )
