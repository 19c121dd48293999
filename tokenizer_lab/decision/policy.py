"""What a tokenizer is held against."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from tokenizer_lab.decision.budget import Budget
from tokenizer_lab.decision.downstream import EQUAL_SHARES, Downstream
from tokenizer_lab.decision.gates import (
    DEFAULT_GATES,
    Gate,
    change_limit,
)
from tokenizer_lab.engine import Engine, Subject, equal_shares
from tokenizer_lab.metrics.catalogue import METRICS
from tokenizer_lab.probe.runs import ProbeSettings
from tokenizer_lab.probe.store import RunStore
from tokenizer_lab.recipe import mix
from tokenizer_lab.tokenizer.origin import Origin


@dataclass(frozen=True, kw_only=True)
class Policy:
    traffic: Mapping[str, float] = field(default_factory=dict)  # Percentages, as in a mix.
    gates: Sequence[Gate] = DEFAULT_GATES
    budget: Budget = field(default_factory=Budget)
    probe: ProbeSettings = field(default_factory=ProbeSettings)
    downstream: Sequence[Downstream] = ()
    pinned: Subject | None = None
    baseline_name: str = EQUAL_SHARES
    probe_runs: RunStore = field(default_factory=RunStore)
    absent: Collection[str] = ()  # Corpora that are switched off or were removed.
    absent_traffic: Sequence[str] = ()  # Those of them that have traffic, left out of `traffic`.
    origin: Origin | None = None  # Where the tokenizer is for a model that exists.

    def baseline(self, engine: Engine, subject: Subject) -> Subject:
        return self.pinned or equal_shares(subject)

    def traffic_shares(self, engine: Engine) -> mix.Shares:
        kinds = engine.collection.kinds(engine.collection.corpora)
        return mix.from_percentages(mix.spread_over_kinds(self.traffic, kinds), kinds, "traffic")

    def for_model(self, origin: Origin) -> "Policy":
        """Against the tokenizer that the model has today, and with that model's shape."""
        budget = self.budget.for_model(origin.shape)
        return replace(
            self, pinned=origin.tokenizer, baseline_name=origin.name, budget=budget, origin=origin
        )

    def overridden(
        self, traffic: Mapping[str, float] | None, max_regression: float | None
    ) -> "Policy":
        """With other traffic, or another limit in percent on each corpus's change."""
        policy = replace(self, traffic=traffic, absent_traffic=()) if traffic else self
        if max_regression is None:
            return policy
        others = [gate for gate in self.gates if gate.metric != "change" or gate.corpus]
        return replace(policy, gates=[Gate("change", max=max_regression / 100), *others])

    @property
    def has_traffic(self) -> bool:
        return bool(self.traffic or self.absent_traffic)

    @property
    def token_gates(self) -> list[Gate]:
        """Those that token counts alone can settle, and so a search can weigh."""
        settled = (*METRICS, "traffic_cost", "training_cost")
        return [gate for gate in self.gates if gate.metric in settled]

    @property
    def memory_limit(self) -> float | None:
        gates = [gate for gate in (*self.gates, *self.budget.gates) if gate.metric == "memory_mb"]
        return min((gate.max for gate in gates if gate.max is not None), default=None)

    @property
    def change_limit(self) -> float | None:
        return change_limit(self.gates)
