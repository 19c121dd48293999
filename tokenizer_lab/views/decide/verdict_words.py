"""A verdict in words, which are the same on the page, in the command and in the report."""

from tokenizer_lab.decision.gates import Gap, Status
from tokenizer_lab.decision.trial import Trial
from tokenizer_lab.decision.verdict import Verdict
from tokenizer_lab.errors import listing
from tokenizer_lab.views.common import sentences
from tokenizer_lab.views.common.caution_words import worded
from tokenizer_lab.views.decide import checks, sizes


def headline(verdict: Verdict) -> str:
    """The outcome and its reason."""
    tried = verdict.trial
    obstacle = verdict.obstacle
    lead = f"Verdict: {verdict.outcome}"
    if not tried.checks:
        return f"{lead}, because no limits are set."
    if obstacle and tried.is_baseline and obstacle.measure.gap is Gap.SAME_AS_BASELINE:
        return f"{lead}, because this tokenizer is its own baseline."
    if obstacle:
        return f"{lead}, because {checks.in_brief(obstacle)}."
    if tried.may_cross:
        crossing = checks.may_cross(tried.may_cross[0])
        return f"{lead}. It keeps every limit now, but with more text {crossing}."
    if any(check.measure.more_text for check in tried.checks):
        return f"{lead}. It keeps every limit, and should with more text too."
    return f"{lead}. It keeps every limit."


def reasons(verdict: Verdict) -> list[str]:
    """What the headline rests on."""
    tried = verdict.trial
    said = [] if tried.is_baseline else [sentences.about_trial(tried)]
    failing = (c for c in tried.checks if c.by_value_alone().status is Status.FAIL)
    past = {check.measure.corpus for check in failing if not check.measure.gap} - {None}
    if len(past) > 1:
        said.append(f"{len(past)} of {len(tried.rows)} corpora are past a limit.")
    said += checks.reasons(tried.checks)
    if tried.may_cross:
        said.append(checks.about_crossing(tried.may_cross))
    return said


def advice_on_size(verdict: Verdict) -> str:
    """Empty where the size is right, or can't be changed."""
    advice = verdict.size_advice
    return sizes.which_size(advice) if advice and not advice.is_right else ""


def other_advice(verdict: Verdict) -> list[str]:
    """What the probe and the imported scores show, and the cautions."""
    said = []
    if verdict.probe_rows and not verdict.trial.is_baseline:
        said.append(f"In the probe, {sentences.about_probe(verdict.probe_rows)}")
    return [*said, *_about_scores(verdict), *worded(verdict.cautions)]


def advice(verdict: Verdict) -> list[str]:
    """All that is worth knowing but does not change the answer."""
    return list(filter(None, [advice_on_size(verdict), *other_advice(verdict)]))


def measured_against(tried: Trial) -> str:
    ours, theirs = (sentences.describe(side, side.scores.vocab_size) for side in tried.comparison)
    traffic = sentences.describe_mix(tried.traffic_shares) if tried.policy.has_traffic else ""
    return (
        f"This tokenizer: {ours}. Measured against: {tried.baseline.name} ({theirs}). "
        f"Traffic: {traffic or 'not set, so every corpus counts alike'}."
    )


def _about_scores(verdict: Verdict) -> list[str]:
    paired = [row for row in verdict.downstream_rows if row.gain is not None]
    if not paired:
        return []
    worst = min(paired, key=lambda row: row.gain or 0)
    if (fall := -(worst.gain or 0)) > 0:
        said = [f"Your score on {worst.task} falls by {fall:.4g} for {worst.corpus}."]
    else:
        said = ["Where both tokenizers have a score of yours, none falls."]
    if lone := [row.task for row in verdict.downstream_rows if row.gain is None]:
        said.append(f"Only one side has a score on {listing(dict.fromkeys(lone), 3)}.")
    return said
