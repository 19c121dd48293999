"""A verdict in words, which are the same on the page, in the command and in the report."""

from tokenizer_lab.decision.costs import costs
from tokenizer_lab.decision.gates import Gap, Status
from tokenizer_lab.decision.trial import Trial
from tokenizer_lab.decision.verdict import Verdict
from tokenizer_lab.errors import listing
from tokenizer_lab.tokenizer import Concern
from tokenizer_lab.views.common import sentences
from tokenizer_lab.views.common.caution_words import caution_sentences
from tokenizer_lab.views.decide import checks, sizes


def headline(verdict: Verdict) -> str:
    """The outcome and its reason."""
    trial = verdict.trial
    unmet = verdict.first_unmet
    lead = f"Verdict: {verdict.outcome}"
    if not trial.checks:
        return f"{lead}, because no limits are set."
    if unmet and trial.is_baseline and unmet.measure.gap is Gap.SAME_AS_BASELINE:
        return f"{lead}, because this tokenizer is its own baseline."
    if unmet:
        return f"{lead}, because {checks.in_brief(unmet)}."
    if trial.may_cross:
        crossing = checks.may_cross(trial.may_cross[0])
        return (
            f"{lead}. The tokenizer meets every limit now, but with more training text {crossing}."
        )
    if any(check.measure.more_text for check in trial.checks):
        return (
            f"{lead}. The tokenizer meets every limit, and should also do so with more "
            "training text."
        )
    return f"{lead}. The tokenizer meets every limit."


def reasons(verdict: Verdict) -> list[str]:
    """What the headline rests on."""
    trial = verdict.trial
    lines = [] if trial.is_baseline else [sentences.about_trial(trial)]
    if shrinking := about_shrinking(verdict):
        lines.append(shrinking)
    missed = (check for check in trial.unmet if check.status is not Status.NOT_MEASURED)
    corpora = {check.measure.corpus for check in missed} - {None}
    if len(corpora) > 1:
        lines.append(
            f"{len(corpora)} of {len(trial.rows)} corpora fail a gate, or are too close to call."
        )
    lines += checks.reasons(trial.checks)
    if trial.may_cross:
        lines.append(checks.about_crossing(trial.may_cross))
    return lines


def about_shrinking(verdict: Verdict) -> str:
    """What a shrunk tokenizer saves, and how many of the model's outputs it changes."""
    trial = verdict.trial
    lines = []
    if trial.candidate.is_shrunk and not trial.policy.missing_values:
        now, before = (sum(side.memory) for side in costs(trial))
        if now < before:
            lines.append(f"The model needs an estimated {1 - now / before:.0%} less memory.")
    for caution in verdict.cautions:
        if caution.concern is Concern.CHANGED_SPLITS:
            lines.append(
                f"The model's outputs change for {caution.figures[0]:.1%} of the lines of "
                f"{caution.corpora[0]}, the text that is affected most."
            )
    return " ".join(lines)


def advice_on_size(verdict: Verdict) -> str:
    """Empty where the size is right, or can't be changed."""
    advice = verdict.size_advice
    return sizes.which_size(advice) if advice and not advice.is_right else ""


def other_advice(verdict: Verdict) -> list[str]:
    """What the probe and the imported scores show, and the cautions."""
    lines = []
    if verdict.probe_rows and not verdict.trial.is_baseline:
        lines.append(f"In the probe, {sentences.about_probe(verdict.probe_rows)}")
    return [*lines, *_about_scores(verdict), *caution_sentences(verdict.cautions)]


def advice(verdict: Verdict) -> list[str]:
    """All that is worth knowing but does not change the answer."""
    return list(filter(None, [advice_on_size(verdict), *other_advice(verdict)]))


def measured_against(trial: Trial) -> str:
    ours, theirs = (sentences.describe(side, side.scores.vocab_size) for side in trial.comparison)
    traffic = sentences.describe_traffic(trial) if trial.policy.has_traffic else ""
    return (
        f"This tokenizer: {ours}. Measured against: {trial.baseline.name} ({theirs}). "
        f"Traffic: {traffic or 'not set, so every corpus counts alike'}."
    )


def _about_scores(verdict: Verdict) -> list[str]:
    paired = [row for row in verdict.downstream_rows if row.gain is not None]
    if not paired:
        return []
    worst = min(paired, key=lambda row: row.gain or 0)
    if (fall := -(worst.gain or 0)) > 0:
        lines = [f"Your score on {worst.task} falls by {fall:.4g} for {worst.corpus}."]
    else:
        lines = ["Where you gave scores for both tokenizers, none of your scores falls."]
    if unpaired := [row.task for row in verdict.downstream_rows if row.gain is None]:
        lines.append(
            f"Only one of the two tokenizers has a score on {listing(dict.fromkeys(unpaired), 3)}."
        )
    return lines
