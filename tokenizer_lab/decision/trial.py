"""A tokenizer against its baseline, the traffic, and the gates that token counts can settle."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from tokenizer_lab.decision.gates import Check, Gap, Measure, against_itself, check_all
from tokenizer_lab.decision.policy import Policy
from tokenizer_lab.engine import Engine, Subject
from tokenizer_lab.errors import LabError, unknown_name
from tokenizer_lab.metrics import table
from tokenizer_lab.metrics.intervals import Pair, interval
from tokenizer_lab.metrics.tally import Scores
from tokenizer_lab.recipe import mix
from tokenizer_lab.recipe.recipe import Recipe


@dataclass(frozen=True)
class Trial:
    subject: Subject
    is_baseline: bool
    rows: list[table.Row]
    traffic: Measure
    traffic_shares: mix.Shares
    checks: list[Check]

    @property
    def passes(self) -> bool:
        return all(check.passes for check in self.checks)

    @property
    def traffic_change(self) -> float:
        return self.traffic.value or 0.0

    def change_of(self, corpora: Collection[str]) -> float:
        """In the tokens of these corpora together."""
        rows = [row for row in self.rows if row["corpus"] in corpora]
        before = sum(row["tokens"] / (1 + (row["change"] or 0)) for row in rows if row["tokens"])
        return sum(row["tokens"] for row in rows) / max(before, 1) - 1

    @property
    def worst(self) -> table.Row:
        return max(self.rows, key=lambda row: row["change"] or 0)


def trial(engine: Engine, policy: Policy, subject: Subject) -> Trial:
    corpora = engine.collection.corpora
    for gate in policy.gates:
        if gate.corpus and gate.corpus not in (*corpora, *policy.absent):
            raise LabError(f"In the gates: {unknown_name('corpus', gate.corpus, corpora)}")
    shares, baseline = policy.traffic_shares(engine), policy.baseline(engine, subject)
    rows, scores = engine.rows(subject, baseline), engine.scores(subject)
    traffic = _traffic_change(engine, scores, engine.scores(baseline), shares)
    if policy.absent_traffic:
        traffic = traffic._replace(gap=Gap.CORPUS_OFF)
    money = policy.budget.training(scores.vocab_size, 1 + (traffic.value or 0)).money
    measures = [traffic, Measure("training_cost", None, money), *_measures(engine, policy, rows)]
    checks = check_all(policy.token_gates, measures, policy.absent)
    same = _are_the_same(engine, subject, baseline)
    return Trial(subject, same, rows, traffic, shares, against_itself(checks) if same else checks)


def trials(engine: Engine, policy: Policy, recipes: Sequence[Recipe], doing: str) -> list[Trial]:
    """Retrains them side by side, baselines included."""
    policy.traffic_shares(engine)  # Bad traffic is refused before the work, not after it.
    baselines = [policy.baseline(engine, recipe) for recipe in recipes]
    engine.score_all([*(b for b in baselines if isinstance(b, Recipe)), *recipes], doing)
    return [trial(engine, policy, recipe) for recipe in recipes]


def traffic_cost(scores: Scores, traffic: mix.Shares) -> float:
    """Tokens per byte served."""
    tallies = scores.tallies
    return sum(
        share * tallies[name].tokens / tallies[name].bytes for name, share in traffic.items()
    )


def _traffic_change(engine: Engine, now: Scores, before: Scores, traffic: mix.Shares) -> Measure:
    samples: dict[str, list[Pair]] = {}
    for name, share in traffic.items():
        if share:
            pair = Pair(now.tallies[name], before.tallies[name], share)
            samples.setdefault(engine.collection.pivots.get(name, name), []).append(pair)
    change = traffic_cost(now, traffic) / max(traffic_cost(before, traffic), 1e-12) - 1
    ends = interval(list(samples.values()))
    return Measure("traffic_cost", None, change, ends, gap=None if ends else Gap.FEW_PASSAGES)


def _measures(engine: Engine, policy: Policy, rows: list[table.Row]) -> Iterator[Measure]:
    parallel = {*engine.collection.pivots, *engine.collection.unaligned}
    for metric in {gate.metric for gate in policy.gates} & rows[0].keys():
        for row in rows:
            name, value = row["corpus"], table.value(row, metric)
            low, high = row["change_low"], row["change_high"]
            if metric.startswith("change") and (low is None or high is None):
                yield Measure(metric, name, value, gap=Gap.FEW_PASSAGES)
            elif metric == "change" and low is not None and high is not None:
                yield Measure(metric, name, value, (low, high))
            elif value is not None:
                yield Measure(metric, name, float(value))
            elif metric == "premium" and name in parallel:
                yield Measure(metric, name, None, gap=Gap.NO_VALUE)


def _are_the_same(engine: Engine, one: Subject, other: Subject) -> bool:
    """Also where one is the other's export, or they differ in special tokens alone."""
    if engine.key(one) == engine.key(other):
        return True
    ours, theirs = engine.scores(one).tallies, engine.scores(other).tallies
    if not all(np.array_equal(ours[n].block_tokens, theirs[n].block_tokens) for n in ours):
        return False
    first, second = (
        set(tokenizer.pieces) - {tokenizer.pieces[index] for index in tokenizer.special_ids}
        for tokenizer in (engine.tokenizer(one), engine.tokenizer(other))
    )
    return first == second
