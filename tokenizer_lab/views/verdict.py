"""A verdict in words: one sentence, one next step, and a line for each question."""

from typing import NamedTuple

from tokenizer_lab.candidates import Way
from tokenizer_lab.decision.gate_table import Question
from tokenizer_lab.decision.gates import Status
from tokenizer_lab.decision.trial import Trial
from tokenizer_lab.decision.verdict import Outcome, Step, Verdict
from tokenizer_lab.errors import listing
from tokenizer_lab.probe.results import Effect
from tokenizer_lab.views import checks, sentences, sizes
from tokenizer_lab.views.cautions import worded
from tokenizer_lab.views.numbers import roughly

QUESTIONS = {
    Question.MIX: ("Is the mix acceptable?", "the mix"),
    Question.SIZE: ("Is the size right?", "the size"),
    Question.VOCABULARY: ("Is the vocabulary sound?", "the vocabulary"),
}
_STEPS = {
    Step.SET_GATES: "Set a gate: a limit that the mix must keep.",
    Step.SET_TRAFFIC: "Set the traffic, since a mix pays only for text that is served a lot.",
}
_RETRIES = {
    Way.EXTEND: "Add more slots, or keep them to the usage's script.",
    Way.SHRINK: "Keep more slots, or set the gates to what the smaller model is worth to you.",
}


class Part(NamedTuple):
    """A question with its answer, in a word and in a line, and the reasons."""

    asked: str
    answer: str
    line: str
    reasons: list[str]
    question: Question | None = None  # None for the one on quality, which only a gate makes count.

    @property
    def is_settled(self) -> bool:
        return self.answer == "Yes"


def headline(found: Verdict) -> str:
    """The verdict in a sentence that needs no other."""
    tried = found.trial
    if not found.outcome:
        return "No verdict yet: no limits are set."
    if found.step is Step.PIN:
        return "No verdict yet: this tokenizer is its own baseline."
    if check := found.obstacle:
        lead = "Do not use it" if found.outcome is Outcome.REJECT else "Retune it"
        lead = "No verdict yet" if check.status is Status.NOT_MEASURED else lead
        return f"{lead}: {checks.in_brief(check)}."
    if tried.may_cross and found.step is Step.HOLD:
        return f"Not yet: it passes now, but with more text {checks.may_cross(tried.may_cross[0])}."
    if found.step is Step.RESIZE:
        return "Not yet: it keeps every limit, but another size would be better."
    if unsettled := [name for q, (_, name) in QUESTIONS.items() if not found.is_settled(q)]:
        verb = "are" if len(unsettled) > 1 else "is"
        return f"Not yet: it keeps every limit, but {listing(unsettled)} {verb} not settled."
    return f"Go ahead: it keeps every limit{', and should with more text' * bool(tried.ranges)}."


def next_step(found: Verdict) -> str:
    candidate, check = found.trial.candidate, found.obstacle
    ways = candidate.origin.ways if candidate.is_adapted and candidate.origin else ()
    match found.step:
        case Step.SHRINK:
            return f"Shrink it to {found.new_size:,} slots, which fits."
        case Step.RESIZE if check and check.gate.kind.question is Question.SIZE:
            return f"Use {found.new_size:,} slots, for the limit on {checks.called(check)}."
        case Step.RESIZE if check:
            return f"Use {found.new_size:,} slots, since the baseline's vocabulary is larger."
        case Step.RESIZE:
            return f"Use {found.new_size:,} slots. The best mix depends on the size."
        case Step.ADAPT:
            return _RETRIES.get(ways[-1] if ways else Way.KEEP, "Keep the baseline, or adapt this.")
        case Step.PIN:
            search = ", or find a better mix for the traffic" * found.can_search
            return f"Pin the tokenizer that this one should replace{search}."
        case Step.FIND_MIX | Step.MEND_GATE:
            return remedy(found)
        case Step.HOLD:
            needed = roughly(found.needed_bytes)
            return f"Add text, to about {needed} in all, or search for a mix that holds."
        case Step.ADD_TEXT:
            return f"Add text, to about {roughly(found.needed_bytes)} in all."
        case Step.MEND_CAUTION:
            return worded(c for question in Question for c in found.outstanding(question))[0]
        case Step.EXPORT if ways and ways[-1] in _RETRIES:
            training = " Then train it further." * (Way.EXTEND in ways)
            return f"Export it, and fit the model to it with the lines in its README.{training}"
    return _STEPS.get(found.step, "Export this tokenizer and freeze it.")


def remedy(found: Verdict) -> str:
    """How to pass the check that is first in the way."""
    first = found.obstacle
    assert first
    untrained, kind = found.trial.candidate.engine.collection.untrained, first.gate.kind
    if first.status is Status.NOT_MEASURED:
        return checks.to_measure(first) or "Measure what is missing, or remove that gate."
    if first.measure.corpus in untrained:
        return f"Add training text for {first.measure.corpus}, which has none, or switch it off."
    if first.status is Status.TOO_CLOSE:
        return f"Leave more room under the limit, or add {kind.narrowed_by} to narrow the interval."
    return kind.remedy.format(corpora=first.measure.corpus)


def measured_against(tried: Trial) -> str:
    ours, theirs = (sentences.describe(side, side.scores.vocab_size) for side in tried.comparison)
    traffic = sentences.describe_mix(tried.traffic_shares) if tried.policy.has_traffic else ""
    return (
        f"This tokenizer: {ours}. Measured against: {tried.baseline.name} ({theirs}). "
        f"Traffic: {traffic or 'not set, so every corpus counts alike'}."
    )


def parts(found: Verdict) -> list[Part]:
    return [*(_part(found, question) for question in Question), *_about_quality(found)]


def other_cautions(found: Verdict) -> list[str]:
    """The cautions that none of the questions shows, in words."""
    shown = [caution for question in Question for caution in found.outstanding(question)]
    return worded(caution for caution in found.cautions if caution not in shown)


def _part(found: Verdict, question: Question) -> Part:
    """The first of its sentences is its line, and the others are its reasons."""
    tried, own, advice = found.trial, found.checks_on(question), found.advice
    against = [*checks.reasons(own), *worded(found.outstanding(question))]
    is_no = any(check.status is Status.FAIL for check in own)
    asked = QUESTIONS[question][0]
    if question is Question.MIX:
        asked = asked if tried.candidate.recipe else "Is the cost acceptable?"
        changes = [] if tried.is_baseline else [sentences.about_trial(tried)]
        crossing = [checks.about_crossing(tried.may_cross)] * bool(tried.may_cross)
        over = {c.measure.corpus for c in own if c.by_value_alone().status is Status.FAIL} - {None}
        count = [f"{len(over)} of {len(tried.rows)} corpora are past a limit."]
        said = [*count * (len(over) > 1), *against, *changes, *crossing]
        said += ["No gate is set on it."] * (not own)
        if tried.ranges and found.is_settled(question):
            said.append(f"{checks.MORE_TEXT}, every change should still keep its limit.")
    elif found.lacks_its_text and not against:
        said = ["That takes all of the text that it was trained on."]
    elif question is Question.SIZE and advice:
        said = [sizes.which_size(advice), *against, *sizes.size_reasons(advice)]
        is_no = is_no or bool(advice.answer)
    elif question is Question.SIZE:
        now, before = (side.scores.vocab_size for side in tried.comparison)
        said = [*against, f"It has {now:,} slots, where the baseline has {before:,}."]
        said += ["No limit on memory or latency is set."] * (not own)
    else:
        sound = "It gives back all of the held-out text."
        sound = (
            "It loses text only in the ways that the baseline does." if found.inherited else sound
        )
        said, is_no = against or [sound], bool(against)
    answer = "Yes" if found.is_settled(question) else "No" if is_no else "Not yet known"
    line, stop, rest = (said or ["It is the baseline itself."])[0].partition(". ")
    return Part(asked, answer, line + stop.strip(), [*filter(None, [rest]), *said[1:]], question)


def _about_quality(found: Verdict) -> list[Part]:
    """What the probe and the imported scores show, whether or not a gate names them."""
    said, reasons, worse = [], [], False
    if gains := [row for row in found.downstream_rows if row.gain is not None]:
        worst = min(gains, key=lambda row: row.gain or 0)
        worse = (worst.gain or 0) < 0
        fell = f"Your score on {worst.task} falls by {-(worst.gain or 0):.4g} for {worst.corpus}."
        said.append(fell if worse else "None of your scores falls.")
        if lone := [row.task for row in found.downstream_rows if row.gain is None]:
            said.append(f"Only one side has a score on {listing(dict.fromkeys(lone), 3)}.")
    if found.probe_rows and not found.trial.is_baseline:
        finds_worse = any(row["finding"] is Effect.WORSE for row in found.probe_rows)
        said.insert(
            0 if finds_worse else 1, f"In the probe, {sentences.about_probe(found.probe_rows)}"
        )
        worse = worse or finds_worse
        reasons.append(sentences.PROBE_LIMITS)
    reasons.append("This counts for the verdict only where a gate names it.")
    findings = [row.gain for row in found.downstream_rows], [r["finding"] for r in found.probe_rows]
    answer = "No" if worse else "Not yet known" if any(None in each for each in findings) else "Yes"
    part = Part("Does a model do as well?", answer, " ".join(said), reasons)
    return [part] if said else []
