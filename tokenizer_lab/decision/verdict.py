"""Whether a tokenizer keeps its limits, and the advice that goes under that answer."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from tokenizer_lab.analysis.cautions import cautions
from tokenizer_lab.candidates import Candidate, Way
from tokenizer_lab.decision.downstream import Slice
from tokenizer_lab.decision.gates import Check, Status
from tokenizer_lab.decision.policy import Policy
from tokenizer_lab.decision.size_advice import SizeAdvice, size_advice
from tokenizer_lab.decision.trial import Trial, trial
from tokenizer_lab.probe import results
from tokenizer_lab.recipe import Recipe
from tokenizer_lab.recipe.selection import is_removed
from tokenizer_lab.tokenizer.caution import Caution, Concern, caution_about


class Outcome(StrEnum):
    """What the gates come to."""

    CONTINUE = "continue"
    RETUNE = "retune"
    REJECT = "do not use"
    UNKNOWN = "not known yet"


@dataclass(frozen=True)
class Verdict:
    """A trial of every gate, which alone decides the outcome, and all else that is known."""

    trial: Trial
    probe_rows: list[results.ProbeRow]
    downstream_rows: list[Slice]
    size_advice: SizeAdvice | None  # Only where the lab can train it at another size.
    cautions: list[Caution]

    @property
    def outcome(self) -> Outcome:
        return outcome(self.trial.checks)

    @property
    def first_unmet(self) -> Check | None:
        """The unmet check to name first. Size comes before mix, as the best mix depends on it."""
        untrained = self.trial.candidate.engine.collection.untrained

        def order(check: Check) -> tuple[bool, bool, bool, bool]:
            is_measured = check.status is not Status.NOT_MEASURED
            fails_on_size = check.gate.kind.is_on_size and check.status is Status.FAIL
            is_trained = check.measure.corpus not in untrained
            return is_measured, fails_on_size, check.gate.kind.is_on_memory, is_trained

        return max(self.trial.unmet, key=order, default=None)

    @property
    def recipe_with_coverage(self) -> Recipe | None:
        """Its recipe with the character coverage that a caution names, if one does."""
        recipe = self.trial.candidate.live_recipe
        for caution in self.cautions:
            if recipe and caution.concern is Concern.RARE_CHARACTERS:
                return replace(recipe, character_coverage=caution.figures[1])
        return None


def outcome(checks: Sequence[Check]) -> Outcome:
    statuses = {check.status for check in checks}
    if statuses == {Status.PASS}:
        return Outcome.CONTINUE
    if not statuses & {Status.FAIL, Status.TOO_CLOSE}:
        return Outcome.UNKNOWN
    failed = [check.gate.kind for check in checks if check.status is Status.FAIL]
    on_traffic = [kind.is_on_traffic for kind in failed]
    costs_more_and_breaks_another_limit = any(on_traffic) and not all(on_traffic)
    return Outcome.REJECT if costs_more_and_breaks_another_limit else Outcome.RETUNE


def verdict(policy: Policy, candidate: Candidate) -> Verdict:
    own_trial = trial(policy, candidate, ahead=True)
    probe_rows = own_trial.probe_rows()
    warnings = _cautions(own_trial)
    if own_trial.policy.budget != policy.budget:
        warnings.append(Caution(Concern.OWN_MODEL, figures=[own_trial.policy.budget.width]))
    if probe_rows:
        warnings += results.cautions(candidate.engine, own_trial.probe_settings())
    advice = size_advice(own_trial) if candidate.live_recipe else None
    return Verdict(own_trial, probe_rows, own_trial.downstream_rows(), advice, warnings)


def _cautions(own_trial: Trial) -> list[Caution]:
    candidate = own_trial.candidate
    collection = candidate.engine.collection
    warnings = cautions(*own_trial.comparison)
    if candidate.origin and Way.EXTEND in candidate.origin.ways:
        warnings.append(Caution(Concern.NEW_ROWS))
    without_share = [row["corpus"] for row in own_trial.rows if row.get("share") == 0]
    warnings += caution_about(
        Concern.SERVED_UNTRAINED, [n for n in without_share if own_trial.traffic_shares[n]]
    )
    off = [name for name in collection.known if name not in collection.corpora]
    warnings += caution_about(Concern.SWITCHED_OFF, off)
    if _lacks_its_range(own_trial):
        warnings.append(Caution(Concern.NO_RANGE))
    return warnings


def _lacks_its_range(own_trial: Trial) -> bool:
    """Whether its range with more text is missing, or lacks text that the baseline had."""
    candidate, baseline = own_trial.comparison
    baseline_lacks_text = baseline.off_corpora or any(map(is_removed, baseline.lost_corpora))
    return bool(
        candidate.live_recipe
        and not own_trial.is_baseline
        and (baseline_lacks_text or not own_trial.ranges)
    )
