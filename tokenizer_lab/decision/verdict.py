"""Continue, retune or roll back, and all that this rests on."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from tokenizer_lab import limits
from tokenizer_lab.analysis.audit import Audit, audit
from tokenizer_lab.analysis.cautions import cautions
from tokenizer_lab.candidates import Candidate, Way
from tokenizer_lab.decision import sizing
from tokenizer_lab.decision.budget import Memory, Training
from tokenizer_lab.decision.downstream import Slice
from tokenizer_lab.decision.gate_table import Question
from tokenizer_lab.decision.gates import Check, Status
from tokenizer_lab.decision.policy import Policy
from tokenizer_lab.decision.trial import Trial, trial
from tokenizer_lab.probe import results
from tokenizer_lab.tokenizer.caution import Caution, Concern, about

# What no gate stops, but still stands in the way of a freeze.
_OUTSTANDING = {
    Question.MIX: (
        *(Concern.SERVED_UNTRAINED, Concern.NOTHING_HELD_OUT, Concern.OTHER_TEXT),
        *(Concern.NEVER_STORED, Concern.LITTLE_PROBE_TEXT, Concern.FEW_PROBE_STEPS),
        Concern.SAW_HELD_OUT,
    ),
    Question.VOCABULARY: (
        *(Concern.MERGES_RAN_OUT, Concern.MEMORISED, Concern.UNKNOWN_TOKENS),
        *(Concern.LOST_TEXT, Concern.DECOMPOSED, Concern.TERMS_WITHOUT_ROOM),
    ),
}
_CONCERN_OF_WAY = {Way.EXTEND: Concern.NEW_ROWS, Way.SHRINK: Concern.UNFAMILIAR_SPLITS}


class Outcome(StrEnum):
    """What the gates come to."""

    CONTINUE = "continue"
    RETUNE = "retune"
    ROLL_BACK = "roll back"


class Costs(NamedTuple):
    """What a tokenizer of some size is estimated to cost."""

    vocab_size: int  # As reached.
    memory: Memory
    training: Training
    serving_money: float


@dataclass(frozen=True)
class Verdict:
    """A trial of every gate, with the advice on size, the vocabulary's health and the costs."""

    trial: Trial
    costs: Costs
    baseline_costs: Costs
    probe_rows: list[results.ProbeRow]
    downstream_rows: list[Slice]
    advice: sizing.SizeAdvice | None  # None for an adapted tokenizer: it is on training a model.
    fit: sizing.Fit | None  # Looked for only when the memory limit is broken.
    size_to_shrink_to: int | None  # Only for one that is over the limit and has no live recipe.
    untrained: list[str]
    cautions: list[Caution]
    audit: Audit

    @property
    def outcome(self) -> Outcome | None:
        return outcome(self.trial.checks)

    @property
    def is_ready(self) -> bool:
        """Whether all three questions are answered with yes."""
        return all(map(self.is_settled, Question))

    def checks_on(self, question: Question) -> list[Check]:
        return [check for check in self.trial.checks if check.gate.kind.question is question]

    def outstanding(self, question: Question) -> list[Caution]:
        concerns = _OUTSTANDING.get(question, ())
        return [each for each in self.cautions if each.concern in concerns and not each.of_baseline]

    def is_settled(self, question: Question) -> bool:
        checks, advice = self.checks_on(question), self.advice
        size_is_off = advice and (advice.is_far or not advice.current.enough_text)
        if (question is Question.SIZE and size_is_off) or (question is Question.MIX and not checks):
            return False
        return all(check.passes for check in checks) and not self.outstanding(question)


def outcome(checks: Sequence[Check]) -> Outcome | None:
    """What the checks come to. None where there are none."""
    if all(check.passes for check in checks):
        return Outcome.CONTINUE if checks else None
    failed = {check.gate.metric for check in checks if check.status is Status.FAIL}
    return Outcome.ROLL_BACK if "traffic_cost" in failed and len(failed) > 1 else Outcome.RETUNE


def verdict(policy: Policy, candidate: Candidate) -> Verdict:
    tried, engine, recipe = trial(policy, candidate), candidate.engine, candidate.live_recipe
    collection, budget, probed = engine.collection, tried.policy.budget, tried.probe_rows()
    found = cautions(*tried.comparison)
    ways = candidate.origin.ways if candidate.origin else ()
    found += [Caution(concern) for way, concern in _CONCERN_OF_WAY.items() if way in ways]
    found += [Caution(Concern.OWN_MODEL, figures=[budget.width])] * (budget != policy.budget)
    unshared = [row["corpus"] for row in tried.rows if row.get("share") == 0]
    found += about(Concern.SERVED_UNTRAINED, [n for n in unshared if tried.traffic_shares[n]])
    off = [name for name in collection.known if name not in collection.corpora]
    found += about(Concern.SWITCHED_OFF, off)
    found += results.cautions(engine, policy.probe) if probed else []

    def costs(of: Candidate, token_ratio: float) -> Costs:
        size = of.scores.vocab_size
        memory = budget.memory_parts_mb(size, of.file_bytes)
        run = budget.training(size, token_ratio)
        return Costs(size, memory, run, budget.serving_money(token_ratio))

    is_quick = sum(collection.train_bytes.values()) <= limits.AUDITED_BYTES
    too_large = any(check.gate.metric == "memory_mb" for check in tried.unmet)
    return Verdict(
        tried,
        costs(candidate, 1 + tried.traffic_change),
        costs(tried.baseline, 1),
        probed,
        tried.downstream_rows(),
        advice=None if candidate.is_adapted else sizing.size_advice(tried.policy, candidate),
        fit=sizing.largest_fit(engine, tried.policy, recipe) if too_large and recipe else None,
        size_to_shrink_to=None
        if recipe
        else sizing.size_to_shrink_to(tried.policy, candidate.tokenizer),
        untrained=collection.untrained,
        cautions=found,
        audit=audit(candidate, with_text=bool(recipe) and is_quick),
    )
