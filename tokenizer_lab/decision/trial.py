"""A candidate against its baseline, the traffic and the gates. Every check comes from here."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from tokenizer_lab.analysis import more_text
from tokenizer_lab.candidates.candidate import Candidate, train_all
from tokenizer_lab.corpus.collection import Collection as Corpora
from tokenizer_lab.decision.gates import (
    Check,
    Gap,
    Gate,
    against_itself,
    checks_of,
    on_fair_text,
    worst_first,
)
from tokenizer_lab.decision.measures import (
    Measured,
    in_rows,
    measures_of,
    traffic_change,
    traffic_cost,
)
from tokenizer_lab.decision.policy import Policy
from tokenizer_lab.engine import Engine
from tokenizer_lab.metrics.table import Row
from tokenizer_lab.recipe import Recipe


@dataclass(frozen=True)
class Trial(Measured):
    """A comparison with its checks. Searches and verdicts both use it, so they can't differ."""

    checks: Sequence[Check] = ()  # The worst first.

    @property
    def recipe(self) -> Recipe:
        """The recipe that a search tried."""
        assert self.candidate.recipe
        return self.candidate.recipe

    @property
    def unmet(self) -> list[Check]:
        return [check for check in self.checks if not check.passes]

    @property
    def passes(self) -> bool:
        return not self.unmet

    @property
    def may_cross(self) -> list[Check]:
        return [check for check in self.checks if check.may_cross]

    @property
    def holds(self) -> bool:
        """Whether it passes, and its ranges with more text are known and keep the limits too."""
        return self.passes and bool(self.ranges) and not self.may_cross

    @property
    def worst(self) -> Row:
        return max(self.rows, key=lambda row: row["change"] or 0)

    def change_of(self, corpora: Collection[str]) -> float:
        """The change in the tokens of these corpora together."""
        rows = [row for row in self.rows if row["corpus"] in corpora]
        before = sum(row["tokens"] / (1 + (row["change"] or 0)) for row in rows if row["tokens"])
        return sum(row["tokens"] for row in rows) / max(before, 1) - 1


def trial(
    policy: Policy, candidate: Candidate, *, searching: bool = False, ahead: bool = False
) -> Trial:
    """The candidate's trial on every gate or, if `searching`, on those that token counts decide.

    `ahead` adds the ranges to expect with more text, which takes several retrains.
    """
    policy = policy.for_candidate(candidate)
    collection = candidate.engine.collection
    roster = collection.roster(collection.known)
    policy.check_gates(roster)
    shares = policy.traffic_shares(candidate.engine)
    comparison = policy.compare(candidate)
    rows = comparison.rows()
    traffic = traffic_change(comparison, shares)
    if policy.absent_traffic:
        traffic = traffic._replace(gap=Gap.CORPUS_OFF)
    ranges = more_text.ranges(comparison) if ahead else {}
    if ranges:
        cost = partial(traffic_cost, traffic=shares)
        cost_range = more_text.range_of_cost(comparison, cost, traffic.interval)
        traffic = traffic._replace(more_text=cost_range)
    unchecked = Trial(comparison, policy, comparison.is_with_itself, rows, traffic, shares, ranges)
    checks = [
        check
        for gate in policy.all_gates
        if gate.kind.follows or not searching
        for check in checks_of(gate, measures_of(unchecked, gate.metric), roster, policy.absent)
    ]
    if unchecked.is_baseline:
        checks = against_itself(checks)
    unfair = unlike_texts(collection) | dict.fromkeys(candidate.seen_corpora, Gap.SEEN_TEXT)
    if gaps_in_traffic := [gap for name, gap in unfair.items() if name and shares[name]]:
        unfair[None] = gaps_in_traffic[0]
    return replace(unchecked, checks=worst_first(on_fair_text(checks, unfair)))


def trials(
    engine: Engine, policy: Policy, recipes: Sequence[Recipe], doing: str, *, searching: bool = True
) -> list[Trial]:
    """A trial of each recipe. They are retrained side by side, baselines included."""
    policy.traffic_shares(engine)  # Bad traffic is refused before the work, not after it.
    candidates = [Candidate(engine, recipe) for recipe in recipes]
    train_all([*(policy.compare(each).baseline for each in candidates), *candidates], doing)
    return [trial(policy, each, searching=searching) for each in candidates]


def checks_of_rows(
    gates: Iterable[Gate], metric: str, rows: Sequence[Row], collection: Corpora
) -> list[Check]:
    """The checks that a verdict would make of one column, the worst first."""
    measures = list(in_rows(rows, metric, collection, {}))
    roster = collection.roster(collection.corpora)
    on_metric = (gate for gate in gates if gate.metric == metric)
    checks = (check for gate in on_metric for check in checks_of(gate, measures, roster))
    return worst_first(on_fair_text(checks, unlike_texts(collection)))


def unlike_texts(collection: Corpora) -> dict[str | None, Gap]:
    return {name: Gap.UNLIKE_TEXT for name, survey in collection.surveys.items() if survey.unlike}
