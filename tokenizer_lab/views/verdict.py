"""A verdict in words: what it was measured against, its three questions, and the next step."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from tokenizer_lab.candidates import Way
from tokenizer_lab.decision.gate_table import Question
from tokenizer_lab.decision.gates import Check, Status
from tokenizer_lab.decision.measures import Gap
from tokenizer_lab.decision.verdict import Outcome, Verdict
from tokenizer_lab.errors import listing
from tokenizer_lab.views import audit, sentences, sizes
from tokenizer_lab.views.cautions import worded
from tokenizer_lab.views.checks import reasons

QUESTIONS = {
    Question.MIX: ("Is the mix acceptable?", "the mix"),
    Question.SIZE: ("Is the size right?", "the size"),
    Question.VOCABULARY: ("Is the vocabulary sound?", "the vocabulary"),
}
PIN = (
    "Pin the tokenizer that this one should replace as the baseline: usually the one in use today."
)
_RECOMMENDATIONS = {
    Outcome.CONTINUE: "Go ahead with this tokenizer.",
    Outcome.RETUNE: "Adjust this tokenizer before using it.",
    Outcome.ROLL_BACK: "Do not use this tokenizer.",
}
_RETRIES = {
    Way.EXTEND: "Add more tokens, or keep them to the usage's script. If that is not enough, train "
    "a new tokenizer.",
    Way.SHRINK: "Shrinking always costs some tokens. Keep more of them, or set the gates to what "
    "the smaller model is worth to you.",
}


class Part(NamedTuple):
    """One of the three questions, with its answer and the reasons."""

    question: Question
    asked: str
    answer: str  # In a word or two.
    is_settled: bool
    lines: list[str]


def next_step(found: Verdict) -> str:
    """What to do now. It follows the gates, and also minds what else is outstanding."""
    candidate, unmet = found.trial.candidate, found.trial.unmet
    ways = candidate.origin.ways if candidate.origin else ()
    if found.outcome is Outcome.CONTINUE:
        if unsettled := [name for q, (_, name) in QUESTIONS.items() if not found.is_settled(q)]:
            return (
                f"The gates pass, but it is not ready to ship. Settle {listing(unsettled)} first."
            )
        if ways and ways[-1] in _RETRIES:
            training = " Then train it further." * (Way.EXTEND in ways)
            return f"Export it, and fit the model to it with the lines in its README.{training}"
        return "Export this tokenizer and freeze it."
    failed = {check.gate.metric for check in unmet if check.status is Status.FAIL}
    if "memory_mb" in failed and found.size_to_shrink_to:
        return sizes.about_shrinking(found.size_to_shrink_to)
    if ways and ways[-1] in _RETRIES and failed - {"memory_mb"}:  # It has no mix to move.
        return _RETRIES[ways[-1]]
    if found.outcome is Outcome.ROLL_BACK:
        return "Go back to the baseline: this costs more for your traffic and breaks other limits."
    fits = sizes.what_fits(found.trial.policy, found.fit) if candidate.live_recipe else ""
    return remedy(unmet, fits, found.untrained) if unmet else ""


def remedy(unmet: Sequence[Check], fits: str = "", untrained: Collection[str] = ()) -> str:
    """How to pass the first of these checks. `fits` says which size fits the memory limit."""
    first = next((check for check in unmet if check.gate.metric == "memory_mb"), unmet[0])
    corpora = [c.measure.corpus for c in unmet if c.gate == first.gate and c.measure.corpus]
    trained, kind = [name for name in corpora if name not in untrained], first.gate.kind
    if any(check.measure.gap is Gap.SAME_AS_BASELINE for check in unmet):
        return PIN
    if first.status is Status.NOT_MEASURED:
        return "Measure what is missing, or remove that gate."
    if first.gate.metric == "memory_mb" and fits:
        return fits
    if corpora and not trained:
        return f"No share can help {listing(corpora, 3)}. Add training text, or switch it off."
    if first.status is Status.TOO_CLOSE:
        return f"Leave more room under the limit, or add {kind.narrowed_by} to narrow the interval."
    return kind.remedy.format(corpora=listing(trained, 3))


def recommendation(found: Verdict) -> str:
    """The verdict in a sentence that needs no other."""
    if not (word := found.outcome):
        return "No limits are set, so there is no recommendation."
    if found.trial.is_baseline and word is not Outcome.CONTINUE:
        return "No recommendation yet: this tokenizer was compared only with itself."
    if word is Outcome.CONTINUE and not found.is_ready:
        return "This tokenizer keeps the limits, but is not ready to ship."
    return _RECOMMENDATIONS[word]


def measured_against(found: Verdict) -> str:
    candidate, baseline = found.trial.comparison
    ours = sentences.describe(candidate, found.costs.vocab_size)
    theirs = sentences.describe(baseline, found.baseline_costs.vocab_size)
    traffic = sentences.describe_mix(found.trial.traffic_shares)
    return (
        f"This tokenizer: {ours}. Measured against: {baseline.name} ({theirs}). Traffic: {traffic}."
    )


def parts(found: Verdict) -> list[Part]:
    return [_part(found, question) for question in Question]


def other_cautions(found: Verdict) -> list[str]:
    """The cautions that none of the three questions shows, in words."""
    shown = [caution for question in Question for caution in found.outstanding(question)]
    return worded(caution for caution in found.cautions if caution not in shown)


def _part(found: Verdict, question: Question) -> Part:
    checks = found.checks_on(question)
    lines = reasons(checks) or ([_all_pass(checks)] if checks else [])
    lines += worded(found.outstanding(question))
    settled = found.is_settled(question)
    advice = found.advice
    if question is Question.SIZE and not advice:
        now, before = found.costs.vocab_size, found.baseline_costs.vocab_size
        lines.append(f"It has {now:,} tokens, where the baseline has {before:,}.")
        lines += [] if checks else ["No limit on memory or latency is set."]
    elif question is Question.SIZE and advice:
        lines += [sizes.about_current(advice), sizes.which_size(advice, found.trial.policy)]
        lines += filter(None, [*sizes.advice_notes(advice), sizes.if_advice_applied(advice)])
    elif question is Question.MIX:
        lines += [] if found.trial.is_baseline else [sentences.about_trial(found.trial)]
        lines += [] if checks else ["No gate is set on it."]
    elif question is Question.VOCABULARY and settled:
        trained_here = found.trial.candidate.live_recipe
        whole = " It fills its size, and no corpus is memorised." if trained_here else ""
        lines.append(f"It gives back all of the held-out text.{whole}")
    if question is Question.VOCABULARY:
        lines.append(audit.summary(found.audit))
    faults = {
        Question.SIZE: advice and advice.is_far,
        Question.VOCABULARY: found.outstanding(question),
    }
    is_no = faults.get(question) or any(check.status is Status.FAIL for check in checks)
    answer = "Yes" if settled else "No" if is_no else "Not yet known"
    return Part(question, _asked(found, question), answer, settled, lines)


def _asked(found: Verdict, question: Question) -> str:
    has_no_mix = found.trial.candidate.is_adapted and question is Question.MIX
    return "Is the cost acceptable?" if has_no_mix else QUESTIONS[question][0]


def _all_pass(checks: list[Check]) -> str:
    return f"All {len(checks)} checks pass." if len(checks) > 1 else "The one check passes."
