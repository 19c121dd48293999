"""What a team holds every tokenizer against."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from tokenizer_lab.candidates import EQUAL_SHARES, Candidate, Comparison, Way
from tokenizer_lab.corpus.collection import Collection as Corpora
from tokenizer_lab.decision.budget import Budget
from tokenizer_lab.decision.downstream import Downstream
from tokenizer_lab.decision.gates import (
    DEFAULT_GATES,
    DEFAULT_GATES_WHEN_SHRUNK,
    Gate,
    change_limit,
)
from tokenizer_lab.engine import Engine
from tokenizer_lab.errors import BaselineError, LabError, unknown_name
from tokenizer_lab.probe.run_store import RunStore
from tokenizer_lab.probe.runs import ProbeSettings
from tokenizer_lab.recipe import mix
from tokenizer_lab.recipe.selection import Roster
from tokenizer_lab.tokenizer.loading.model_shape import ModelShape

DEVICE_MB = 8192  # A model with a memory limit up to this runs on its user's device.


def _nothing_saved(name: str) -> Candidate:
    raise unknown_name("candidate", name, ())


@dataclass(frozen=True, kw_only=True)
class Policy:
    """The baseline, the traffic, the gates and the budget, and where evidence is kept."""

    pinned: Candidate | str | None = None  # A saved name is looked up only when it is needed.
    traffic: Mapping[str, float] = field(default_factory=dict)  # Percentages, as in a mix.
    gates: Sequence[Gate] = DEFAULT_GATES
    budget: Budget = field(default_factory=Budget)
    # The budget's values that are not known for the model being judged.
    missing_values: Sequence[str] = ()
    probe: ProbeSettings = field(default_factory=ProbeSettings)
    probe_runs: RunStore = field(default_factory=RunStore)
    downstream: Sequence[Downstream] = ()
    saved: Callable[[str], Candidate] = _nothing_saved
    absent: Collection[str] = ()  # Corpora that are switched off or were removed.
    absent_traffic: Sequence[str] = ()  # Those of them that have traffic, left out of `traffic`.

    def compare(self, candidate: Candidate) -> Comparison:
        """The candidate against its baseline."""
        try:
            pinned = self.saved(self.pinned) if isinstance(self.pinned, str) else self.pinned
        except LabError as error:
            raise BaselineError(f"The pinned baseline can't be used. {error}") from None
        return Comparison.of(candidate, pinned)

    def for_candidate(self, candidate: Candidate) -> "Policy":
        """The policy for the candidate's own model, if it has one.

        The budget takes that model's shape, and its tokenizer is the baseline unless one is pinned.
        A shrunk candidate gets its own default gates.
        """
        if not candidate.origin:
            return self
        policy = self.for_model(candidate.origin.shape)
        if Way.SHRINK in candidate.origin.ways and tuple(self.gates) == DEFAULT_GATES:
            policy = replace(policy, gates=DEFAULT_GATES_WHEN_SHRUNK)
        return replace(policy, pinned=self.compare(candidate).baseline)

    def for_model(self, shape: ModelShape | None) -> "Policy":
        missing_values = self.missing_values or self.budget.missing_values(shape)
        return replace(self, budget=self.budget.for_model(shape), missing_values=missing_values)

    def overridden(
        self, traffic: Mapping[str, float] | None, max_regression: float | None
    ) -> "Policy":
        """The policy with other traffic, or another limit in percent on each corpus's change."""
        policy = replace(self, traffic=traffic, absent_traffic=()) if traffic else self
        if max_regression is None:
            return policy
        others = [gate for gate in self.gates if not gate.kind.is_on_change or gate.corpus]
        return replace(policy, gates=[Gate("change", max=max_regression / 100), *others])

    def loosened(self, looser: Mapping[Gate, Gate]) -> "Policy":
        """The policy with each gate in `looser` replaced, the budget's limits included."""
        caps: dict[str, Any] = {
            f"max_{new.metric}": new.max
            for old, new in looser.items()
            if old.max is not None and old.max == self.budget.caps.get(old.metric)
        }
        gates = tuple(looser.get(gate, gate) for gate in self.gates)
        return replace(self, gates=gates, budget=replace(self.budget, **caps))

    def traffic_shares(self, engine: Engine) -> mix.Shares:
        served = engine.collection.corpora
        percentages = engine.collection.roster(served).spread(self.traffic)
        return mix.from_percentages(percentages, served, "traffic")

    def check_gates(self, roster: Roster) -> None:
        """Refuses a gate on a corpus, a kind or a group that never existed."""
        try:
            for selection in filter(None, (gate.corpus for gate in self.gates)):
                for name in roster.members(selection):
                    if name not in roster.kinds and name not in self.absent:
                        raise unknown_name("corpus", name, roster.kinds)
        except LabError as error:
            raise LabError(f"In the gates: {error}") from None

    def traffic_with(self, engine: Engine, group: Collection[str], percent: float) -> mix.Shares:
        """The traffic's percentages, with `percent` for the group.

        If the group is one corpus and the traffic names no other, the result names only that one.
        """
        if len(group) == 1 and set(self.traffic) <= set(group):
            return dict.fromkeys(group, float(percent))
        return mix.percentages(
            mix.with_group_share(self.traffic_shares(engine), group, percent / 100)
        )

    def scores_of(self, candidate: Candidate, equal: Candidate) -> list[Downstream]:
        """The downstream scores of this tokenizer, under whichever name they were filed."""
        names = set()
        for name in {each.candidate for each in self.downstream}:
            with suppress(LabError):  # A tokenizer that can't be loaded is not this one.
                if candidate.is_same(equal if name == EQUAL_SHARES else self.saved(name)):
                    names.add(name)
        return [each for each in self.downstream if each.candidate in names]

    @property
    def has_traffic(self) -> bool:
        return bool(self.traffic or self.absent_traffic)

    @property
    def all_gates(self) -> list[Gate]:
        """The gates, and one for each of the budget's limits."""
        return [*self.gates, *(Gate(metric, max=cap) for metric, cap in self.budget.caps.items())]

    @property
    def memory_limit(self) -> float | None:
        caps = (gate.max for gate in self.all_gates if gate.kind.is_on_memory)
        return min((cap for cap in caps if cap is not None), default=None)

    @property
    def is_on_device(self) -> bool:
        return (self.memory_limit or math.inf) <= DEVICE_MB

    @property
    def yearly_money(self) -> float | None:
        """What a year of serving with the baseline costs. None unless the user gave every input."""
        budget = self.budget
        volume = budget.served_billions
        price = budget.price_per_million
        is_known = budget.currency and not self.is_on_device
        return 1000 * volume * price if volume and price and is_known else None

    @property
    def change_limit(self) -> float | None:
        return change_limit(self.gates)


def preset_traffic(collection: Corpora, preset: str) -> dict[str, float]:
    """A mix's preset as percentages of traffic. Corpora that are only scored get traffic too."""
    sizes = {
        name: collection.full_bytes[name]
        or corpus.full_bytes
        or len(collection.surveys[name].held_out.data)
        for name, corpus in collection.corpora.items()
    }
    return mix.percentages(mix.mix_shares(preset, sizes))
