"""A verdict in words, which are the same on the page, in the command and in the report."""

from tokenizer_lab.decision.gates import Gap, Status
from tokenizer_lab.decision.trial import Trial
from tokenizer_lab.decision.verdict import Verdict
from tokenizer_lab.errors import listing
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
        return f"{lead}. The tokenizer meets every limit, and still should with more training text."
    return f"{lead}. The tokenizer meets every limit."


def reasons(verdict: Verdict) -> list[str]:
    """What the headline rests on."""
    trial = verdict.trial
    lines = [] if trial.is_baseline else [sentences.about_trial(trial)]
    failing = (c for c in trial.checks if c.by_value_alone().status is Status.FAIL)
    past = {check.measure.corpus for check in failing if not check.measure.gap} - {None}
    if len(past) > 1:
        lines.append(f"{len(past)} of {len(trial.rows)} corpora are past a limit.")
    lines += checks.reasons(trial.checks)
    if trial.may_cross:
        lines.append(checks.about_crossing(trial.may_cross))
    return lines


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
