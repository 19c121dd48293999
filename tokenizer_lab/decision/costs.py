"""What a tokenizer costs its model, and for which traffic it is cheaper than the baseline."""

from collections.abc import Collection
from typing import NamedTuple

from tokenizer_lab.candidates import Candidate
from tokenizer_lab.decision.budget import Memory, Training
from tokenizer_lab.decision.measures import traffic_cost
from tokenizer_lab.decision.trial import Trial
from tokenizer_lab.recipe import mix


class Costs(NamedTuple):
    """The estimates for one side of a trial."""

    memory: Memory
    training: Training
    yearly_money: float | None


def costs(trial: Trial) -> tuple[Costs, Costs]:
    """The candidate's costs, and the baseline's."""
    budget = trial.policy.budget
    money = trial.policy.yearly_money

    def costs_of(side: Candidate, token_ratio: float) -> Costs:
        size = side.scores.vocab_size
        memory = budget.memory_parts_mb(size, side.file_bytes)
        return Costs(memory, budget.training(size, token_ratio), money and money * token_ratio)

    return costs_of(trial.candidate, 1 + trial.traffic_change), costs_of(trial.baseline, 1)


class TrafficLine(NamedTuple):
    """Tokens per byte as one group's share of the traffic moves. Each pair is at 0% and 100%."""

    now: tuple[float, float]
    before: tuple[float, float]
    share: float  # The group's share of the policy's traffic.

    @classmethod
    def of(cls, trial: Trial, group: Collection[str]) -> "TrafficLine":
        shares = trial.traffic_shares
        without_group, only_group = (mix.with_group_share(shares, group, share) for share in (0, 1))
        now, before = (
            (traffic_cost(side.scores, without_group), traffic_cost(side.scores, only_group))
            for side in trial.comparison
        )
        return cls(now, before, sum(shares[name] for name in group))

    def change(self, share: float) -> float:
        now, before = (at_0 + share * (at_100 - at_0) for at_0, at_100 in (self.now, self.before))
        return now / max(before, 1e-12) - 1

    @property
    def break_even(self) -> float | None:
        """The share at which the cost equals the baseline's. None if the two never cross."""
        extra_at_0, extra_at_100 = (
            now - before for now, before in zip(self.now, self.before, strict=True)
        )
        return extra_at_0 / (extra_at_0 - extra_at_100) if extra_at_0 * extra_at_100 < 0 else None
