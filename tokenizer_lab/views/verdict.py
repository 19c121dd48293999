"""A verdict in words: what it was measured against, its three questions, and the next step."""

from collections.abc import Collection
from typing import NamedTuple

from tokenizer_lab.decision.assessment import Assessment
from tokenizer_lab.decision.gates import MODEL_METRICS, Check, Gap, Status
from tokenizer_lab.decision.verdict import Outcome, Question, outcome, question_of, troubled
from tokenizer_lab.errors import listing
from tokenizer_lab.recipe.recipe import Recipe
from tokenizer_lab.tokenizer.origin import Way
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


class Verdict(NamedTuple):
    word: Outcome
    next_step: str


class Part(NamedTuple):
    question: Question
    asked: str
    answer: str  # In a word or two.
    is_settled: bool
    lines: list[str]


def verdict(checks: list[Check], fits: str, untrained: Collection[str] = ()) -> Verdict | None:
    """By the gates alone."""
    if not (word := outcome(checks)):
        return None
    if word is Outcome.CONTINUE:
        return Verdict(word, "Export this tokenizer and freeze it.")
    step = "Go back to the baseline: this costs more for your traffic and breaks other limits."
    if word is Outcome.RETUNE:
        step = _next_step(troubled(checks), fits, untrained)
    return Verdict(word, step)


def verdict_of(found: Assessment) -> Verdict | None:
    """The word follows the gates. The next step also minds what else is outstanding."""
    is_recipe = isinstance(found.trial.subject, Recipe)
    fits = (
        sizes.what_fits(found.policy, found.fit)
        if is_recipe
        else sizes.about_shrinking(found.size_to_shrink_to)
    )
    words = verdict(found.checks, fits, found.untrained)
    if words and (step := _step_for_model(found, words.word)):
        words = words._replace(next_step=step)
    unsettled = [
        name for question, (_, name) in QUESTIONS.items() if not found.is_settled(question)
    ]
    if words and words.word is Outcome.CONTINUE and unsettled:
        step = f"The gates pass, but it is not ready to ship. Settle {listing(unsettled)} first."
        return words._replace(next_step=step)
    return words


def is_ready(found: Assessment) -> bool:
    return all(map(found.is_settled, Question))


def recommendation(found: Assessment) -> str:
    """The verdict in a sentence that needs no other."""
    if not (word := outcome(found.checks)):
        return "No limits are set, so there is no recommendation."
    if found.trial.is_baseline and word is not Outcome.CONTINUE:
        return "No recommendation yet: this tokenizer was compared only with itself."
    if word is Outcome.CONTINUE and not is_ready(found):
        return "This tokenizer keeps the limits, but is not ready to ship."
    return _RECOMMENDATIONS[word]


def measured_against(found: Assessment) -> str:
    subject = sentences.describe(
        found.trial.subject, found.profile.shares, found.profile.vocab_size
    )
    if origin := found.policy.origin:
        subject = (
            f"{origin.name}, {sentences.steps_taken(origin)}, {found.profile.vocab_size:,} tokens"
        )
    before = found.baseline_profile
    baseline = sentences.describe(found.baseline, before.shares, before.vocab_size)
    traffic = sentences.describe_mix(found.trial.traffic_shares)
    return (
        f"This tokenizer: {subject}. Measured against: {found.policy.baseline_name} ({baseline}). "
        f"Traffic: {traffic}."
    )


def parts(found: Assessment) -> list[Part]:
    return [_part(found, question) for question in Question]


def other_cautions(found: Assessment) -> list[str]:
    """Those that none of the three questions shows."""
    shown = [caution for question in Question for caution in found.outstanding(question)]
    return worded(caution for caution in found.cautions if caution not in shown)


def _part(found: Assessment, question: Question) -> Part:
    checks = [check for check in found.checks if question_of(check) is question]
    lines = reasons(checks) or ([_all_pass(checks)] if checks else [])
    lines += worded(found.outstanding(question))
    settled = found.is_settled(question)
    advice = found.advice
    if question is Question.SIZE and not advice:
        now, before = found.profile.vocab_size, found.baseline_profile.vocab_size
        lines.append(f"It has {now:,} tokens, where the baseline has {before:,}.")
        lines += [] if checks else ["No limit on memory or latency is set."]
    elif question is Question.SIZE and advice:
        lines += [sizes.about_current(advice), sizes.which_size(advice, found.policy)]
        lines += filter(None, [*sizes.advice_notes(advice), sizes.if_advice_applied(advice)])
    elif question is Question.MIX:
        lines += [] if found.trial.is_baseline else [sentences.about_trial(found.trial)]
        lines += [] if checks else ["No gate is set on it."]
    elif question is Question.VOCABULARY and settled:
        trained_here = isinstance(found.trial.subject, Recipe)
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


def _asked(found: Assessment, question: Question) -> str:
    has_no_mix = found.policy.origin and question is Question.MIX
    return "Is the cost acceptable?" if has_no_mix else QUESTIONS[question][0]


def _all_pass(checks: list[Check]) -> str:
    return f"All {len(checks)} checks pass." if len(checks) > 1 else "The one check passes."


def _step_for_model(found: Assessment, word: Outcome) -> str:
    """An adapted tokenizer has no mix to move."""
    failed = {check.gate.metric for check in found.checks if check.status is Status.FAIL}
    if "memory_mb" in failed and found.size_to_shrink_to:
        return sizes.about_shrinking(found.size_to_shrink_to)
    if not (ways := found.policy.origin.ways if found.policy.origin else ()):
        return ""
    if word is Outcome.CONTINUE:
        training = " Then train it further." * (Way.EXTEND in ways)
        return f"Export it, and fit the model to it with the lines in its README.{training}"
    return _RETRIES[ways[-1]] if failed - {"memory_mb"} else ""


def _next_step(checks: list[Check], fits: str, untrained: Collection[str]) -> str:
    first, metric = checks[0], checks[0].gate.metric
    corpora = [c.measure.corpus for c in checks if c.gate == first.gate and c.measure.corpus]
    trained = [name for name in corpora if name not in untrained]
    if any(check.measure.gap is Gap.SAME_AS_BASELINE for check in checks):
        return PIN
    if first.status is Status.NOT_MEASURED:
        return "Measure what is missing, or remove that gate."
    if any(check.gate.metric == "memory_mb" for check in checks):
        return fits
    if corpora and not trained:
        return f"No share can help {listing(corpora, 3)}. Add training text, or switch it off."
    if metric in ("first_token_ms", "reply_ms"):
        return (
            f"Give {corpora[0]} a larger share, raise the vocabulary size, or use a faster model."
        )
    if metric in ("unknown_rate", "lossless"):
        return "Use byte-level BPE, which loses no text, or a larger vocabulary."
    if metric == "training_cost":
        return "Lower the traffic cost or the vocabulary size, or raise the limit."
    if first.status is Status.TOO_CLOSE:
        more = "seeds" if metric in MODEL_METRICS else "held-out text"
        return f"Leave more room under the limit, or add {more} to narrow the interval."
    if metric == "traffic_cost":
        return "Move the mix toward your traffic, or let the optimiser find the best mix."
    return f"Give more of the mix to {listing(trained, 3)}, or let the optimiser find the best mix."
