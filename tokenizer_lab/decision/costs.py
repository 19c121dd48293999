"""What a tokenizer costs its model, and for which traffic it pays."""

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


def costs(tried: Trial) -> tuple[Costs, Costs]:
    """The candidate's costs, and the baseline's."""
    budget = tried.policy.budget
    money = tried.policy.yearly_money

    def of(side: Candidate, token_ratio: float) -> Costs:
        size = side.scores.vocab_size
        memory = budget.memory_parts_mb(size, side.file_bytes)
        return Costs(memory, budget.training(size, token_ratio), money and money * token_ratio)

    return of(tried.candidate, 1 + tried.traffic_change), of(tried.baseline, 1)


class TrafficLine(NamedTuple):
    """Tokens per byte as one group's share of the traffic moves. Each pair is at 0% and 100%."""

    now: tuple[float, float]
    before: tuple[float, float]
    share: float  # In the policy's traffic.

    @classmethod
    def of(cls, tried: Trial, group: Collection[str]) -> "TrafficLine":
        shares = tried.traffic_shares
        none, only = (mix.with_group_share(shares, group, share) for share in (0, 1))
        now, before = (
            (traffic_cost(side.scores, none), traffic_cost(side.scores, only))
            for side in tried.comparison
        )
        return cls(now, before, sum(shares[name] for name in group))

    def change(self, share: float) -> float:
        now, before = (rest + share * (own - rest) for rest, own in (self.now, self.before))
        return now / max(before, 1e-12) - 1

    @property
    def break_even(self) -> float | None:
        """The share at which the cost equals the baseline's. None if it never crosses that."""
        rest, own = (now - before for now, before in zip(self.now, self.before, strict=True))
        return rest / (rest - own) if rest * own < 0 else None
