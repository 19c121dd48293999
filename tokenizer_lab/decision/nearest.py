"""Finds the nearest mix that keeps the limits with more text too."""

from collections.abc import Collection
from dataclasses import replace

from tokenizer_lab.candidates import Candidate
from tokenizer_lab.decision.trial import Trial, trial
from tokenizer_lab.recipe import mix
from tokenizer_lab.runtime import progress


def nearest_that_holds(start: Trial, group: Collection[str] = ()) -> Trial | None:
    """A bisection of the way back to the baseline's mix, to a percent of what moves most.

    With a `group`, only that share moves. Gates that the start does not pass are left aside.
    """
    (candidate, baseline), policy = start.comparison, start.policy
    recipe = candidate.live_recipe
    assert recipe, "Only a recipe has a range."
    own, before = candidate.shares, baseline.shares
    if group:
        before = mix.with_group_share(own, group, sum(before[name] for name in group))
    lead = group or [max(own, key=lambda name: abs(own[name] - before[name]))]
    first, last = (100 * sum(side[name] for name in lead) for side in (before, own))
    percents = [p for p in range(101) if min(first, last) + 0.01 < p < max(first, last) - 0.01]
    percents.sort(reverse=first > last)

    def at(percent: int) -> Candidate:
        part = (percent - first) / (last - first)
        shares = {name: before[name] + part * (own[name] - before[name]) for name in own}
        return Candidate(candidate.engine, replace(recipe, mix=mix.percentages(shares)))

    lost = {check.gate for check in start.unmet}
    found, steps = None, len(percents).bit_length()
    while percents:
        middle = len(percents) // 2
        progress.report(
            1 - len(percents).bit_length() / steps, "Finding the nearest mix that holds"
        )
        with progress.muted():
            tried = trial(policy, at(percents[middle]), ahead=True)
        in_the_way = [c for c in (*tried.unmet, *tried.may_cross) if c.gate not in lost]
        found = found if in_the_way else tried
        # Toward the baseline every corpus is safer, and only the saving shrinks.
        is_too_far = any(check.gate.metric == "change" for check in in_the_way)
        percents = percents[:middle] if is_too_far else percents[middle + 1 :]
    return found
