"""Whether a tokenizer is good enough, all that this rests on, and the one step to take next."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, StrEnum, auto

from tokenizer_lab.analysis.cautions import cautions
from tokenizer_lab.analysis.more_text import TIMES
from tokenizer_lab.candidates import Candidate, Way
from tokenizer_lab.decision.downstream import Slice
from tokenizer_lab.decision.gate_table import Question
from tokenizer_lab.decision.gates import Check, Status
from tokenizer_lab.decision.measures import Gap
from tokenizer_lab.decision.policy import Policy
from tokenizer_lab.decision.size_advice import SizeAdvice, size_advice
from tokenizer_lab.decision.sizing import size_to_shrink_to
from tokenizer_lab.decision.trial import Trial, trial
from tokenizer_lab.probe import results
from tokenizer_lab.recipe import Recipe
from tokenizer_lab.recipe.selection import is_removed
from tokenizer_lab.tokenizer.caution import Caution, Concern, about

# What no gate stops, but still stands in the way of a freeze.
_OUTSTANDING = {
    Question.MIX: (
        *(Concern.SERVED_UNTRAINED, Concern.NOTHING_HELD_OUT, Concern.OTHER_TEXT),
        *(Concern.NEVER_STORED, Concern.LITTLE_PROBE_TEXT, Concern.FEW_PROBE_STEPS),
        *(Concern.SAW_HELD_OUT, Concern.TRAINED_ON_OFF, Concern.NO_RANGE),
    ),
    Question.VOCABULARY: (
        *(Concern.MERGES_RAN_OUT, Concern.MEMORISED, Concern.UNKNOWN_TOKENS),
        *(Concern.LOST_TEXT, Concern.DECOMPOSED, Concern.TERMS_WITHOUT_ROOM),
        Concern.RARE_CHARACTERS,
    ),
}
_CONCERN_OF_WAY = {Way.EXTEND: Concern.NEW_ROWS, Way.SHRINK: Concern.UNFAMILIAR_SPLITS}


class Outcome(StrEnum):
    """What the gates come to."""

    CONTINUE = "continue"
    RETUNE = "retune"
    REJECT = "do not use"


class Step(Enum):
    """What to do next."""

    SET_GATES = auto()
    SET_TRAFFIC = auto()
    PIN = auto()
    SHRINK = auto()
    RESIZE = auto()
    ADAPT = auto()  # It has no mix to move.
    FIND_MIX = auto()
    MEND_GATE = auto()  # The first unmet check has a remedy of its own.
    HOLD = auto()  # More text, or a search for a mix that holds.
    ADD_TEXT = auto()
    MEND_CAUTION = auto()
    EXPORT = auto()


@dataclass(frozen=True)
class Verdict:
    """A trial of every gate, with the advice on size and all else that is known."""

    trial: Trial
    probe_rows: list[results.ProbeRow]
    downstream_rows: list[Slice]
    advice: SizeAdvice | None  # Only where the lab can train it at another size.
    new_size: int | None  # To take or, without a recipe, to shrink to.
    cautions: list[Caution]

    @property
    def outcome(self) -> Outcome | None:
        return outcome(self.trial.checks)

    @property
    def is_ready(self) -> bool:
        """Whether all three questions are answered with yes."""
        return all(map(self.is_settled, Question))

    def checks_on(self, question: Question) -> list[Check]:
        return [check for check in self.trial.checks if check.gate.kind.question is question]

    @property
    def inherited(self) -> set[Concern]:
        """The ways in which an adapted tokenizer loses text only as its model's own does."""
        candidate, losses = self.trial.candidate, {Concern.UNKNOWN_TOKENS, Concern.LOST_TEXT}
        is_edited = candidate.origin and not candidate.recipe
        return losses & {each.concern for each in self.cautions if each.of_baseline and is_edited}

    def outstanding(self, question: Question) -> list[Caution]:
        concerns = set(_OUTSTANDING.get(question, ())) - self.inherited
        return [each for each in self.cautions if each.concern in concerns and not each.of_baseline]

    @property
    def lacks_its_text(self) -> bool:
        """Whether text that it was trained on is gone or off. Each question needs a retrain."""
        needing = (Concern.OTHER_TEXT, Concern.SAW_HELD_OUT, Concern.TRAINED_ON_OFF)
        return any(each.concern in needing for each in self.outstanding(Question.MIX))

    def is_settled(self, question: Question) -> bool:
        if self.lacks_its_text:
            return False
        checks, size_is_off = self.checks_on(question), self.advice and not self.advice.is_right
        if (question is Question.SIZE and size_is_off) or (question is Question.MIX and not checks):
            return False
        return all(c.passes and not c.may_cross for c in checks) and not self.outstanding(question)

    @property
    def obstacle(self) -> Check | None:
        """The unmet check to see to first: one on size, since the best mix depends on that."""
        failed = (check for check in self.checks_on(Question.SIZE) if check.status is Status.FAIL)
        memory_first = sorted(failed, key=lambda check: check.gate.metric != "memory_mb")
        untrained = self.trial.candidate.engine.collection.untrained
        trained = (
            c for c in self.trial.unmet if c.measure.corpus not in untrained and not c.measure.gap
        )
        return next(iter([*memory_first, *trained, *self.trial.unmet]), None)

    @property
    def needed_bytes(self) -> int:
        """About how much training text would settle all that the text leaves open."""
        total, advice = self.trial.candidate.engine.training_text.total_bytes, self.advice
        best = advice.best if advice and not (advice.is_right or advice.answer) else None
        return max(TIMES * total * bool(self.trial.may_cross), best.needed_bytes if best else 0)

    @property
    def mended_recipe(self) -> Recipe | None:
        """Its recipe with the option that mends the first outstanding caution, if one does."""
        first = next((each for question in Question for each in self.outstanding(question)), None)
        recipe = self.trial.candidate.live_recipe
        if recipe and first and first.concern is Concern.RARE_CHARACTERS:
            return replace(recipe, character_coverage=first.figures[1])
        return None

    @property
    def can_search(self) -> bool:
        """Whether a mix could beat equal shares, which takes traffic that is not equal."""
        return bool(self.trial.candidate.live_recipe) and self.trial.policy.has_traffic

    @property
    def step(self) -> Step:
        if not self.trial.checks:
            return Step.SET_GATES
        if check := self.obstacle:
            return self._step_past(check)
        if self.new_size:
            return Step.RESIZE
        if self.trial.may_cross:
            return Step.HOLD
        if self.advice and not self.advice.is_right:
            return Step.ADD_TEXT
        if any(map(self.outstanding, Question)):
            return Step.MEND_CAUTION
        return Step.EXPORT if self.is_ready else Step.SET_GATES

    def _step_past(self, check: Check) -> Step:
        kind, candidate = check.gate.kind, self.trial.candidate
        is_outsized = candidate.size < min(self.trial.baseline.size, self.new_size or 0)
        is_outsized = is_outsized and _costs_more(self.trial)
        if self.new_size and (kind.question is Question.SIZE or (is_outsized and self.advice)):
            return Step.RESIZE if self.advice else Step.SHRINK
        if any(each.measure.gap is Gap.SAME_AS_BASELINE for each in self.trial.unmet):
            return Step.PIN
        is_untrained = check.measure.corpus in candidate.engine.collection.untrained
        if check.status is Status.NOT_MEASURED or kind.question is not Question.MIX:
            return Step.MEND_GATE
        if not self.advice:
            return Step.ADAPT
        policy, unmet = self.trial.policy, {each.gate.metric for each in self.trial.unmet}
        if "traffic_cost" in unmet and not (policy.has_traffic or policy.pinned):
            return Step.SET_TRAFFIC  # For equal traffic, no mix does much better than equal shares.
        return Step.FIND_MIX if kind.follows and not is_untrained else Step.MEND_GATE


def outcome(checks: Sequence[Check]) -> Outcome | None:
    """What the checks come to. None where there are none."""
    if all(check.passes for check in checks):
        return Outcome.CONTINUE if checks else None
    failed = {check.gate.metric for check in checks if check.status is Status.FAIL}
    return Outcome.REJECT if "traffic_cost" in failed and len(failed) > 1 else Outcome.RETUNE


def verdict(policy: Policy, candidate: Candidate) -> Verdict:
    tried, engine = trial(policy, candidate, ahead=True), candidate.engine
    collection, budget, probed = engine.collection, tried.policy.budget, tried.probe_rows()
    found = cautions(*tried.comparison)
    ways = candidate.origin.ways if candidate.origin else ()
    found += [Caution(concern) for way, concern in _CONCERN_OF_WAY.items() if way in ways]
    found += [Caution(Concern.OWN_MODEL, figures=[budget.width])] * (budget != policy.budget)
    unshared = [row["corpus"] for row in tried.rows if row.get("share") == 0]
    found += about(Concern.SERVED_UNTRAINED, [n for n in unshared if tried.traffic_shares[n]])
    off = [name for name in collection.known if name not in collection.corpora]
    found += about(Concern.SWITCHED_OFF, off)
    found += results.cautions(engine, tried.probe_settings()) if probed else []
    found += [Caution(Concern.NO_RANGE)] if _lacks_its_range(tried) else []
    if not candidate.live_recipe:
        advice, size = None, size_to_shrink_to(tried.policy, candidate)
    else:
        advice = size_advice(tried)
        size = advice.size_to_take
    return Verdict(tried, probed, tried.downstream_rows(), advice, size, found)


def _lacks_its_range(tried: Trial) -> bool:
    """Whether its range with more text was refused, or lacks text that the baseline had."""
    candidate, baseline = tried.comparison
    is_away = baseline.off_corpora or any(map(is_removed, baseline.lost_corpora))
    return bool(candidate.live_recipe and not tried.is_baseline and (is_away or not tried.ranges))


def _costs_more(tried: Trial) -> bool:
    """Whether it fails a gate, and needs more tokens than its baseline over all corpora."""
    failed = [check for check in tried.checks if check.status is Status.FAIL]
    return tried.traffic_change > 0 and any(check.gate.kind.is_relative for check in failed)
