"""A verdict in the words of someone who has never heard of a token."""

import re
from collections.abc import Sequence

from tokenizer_lab.candidates import CURRENT, EQUAL_SHARES
from tokenizer_lab.decision.evidence import Evidence
from tokenizer_lab.decision.gates import Status
from tokenizer_lab.decision.trial import Trial
from tokenizer_lab.decision.verdict import Outcome, Step, Verdict
from tokenizer_lab.views import checks, sentences
from tokenizer_lab.views.columns import Record
from tokenizer_lab.views.numbers import share
from tokenizer_lab.views.sentences import more_or_fewer

ON_TOKENS = ("change", "traffic_cost")
TOKENS = "A language model reads text in pieces called tokens. Each costs time and money."
# A step explains each of these that it uses, by the pattern that finds it.
GLOSSARY = {
    r"token": TOKENS,
    r"tokenizer": "A tokenizer cuts the text.",
    r"slot": "The model has one slot for each different token.",
    r"\bmix": "The mix is the blend of text that tokens are learned from.",
    r"even mix": "An even one has equal shares.",
    r"script": "A script is a way of writing, such as an alphabet.",
    r"traffic": "Traffic is the text that the model will serve.",
    r"baseline": "The baseline is what it is compared with.",
    r"corp(us|ora)": "A corpus is one kind of text.",
}
_STANCES = {Outcome.REJECT: "Do not use {}", Outcome.RETUNE: "Do not use {} as it is"}
NEXT_STEPS = {
    Step.SET_GATES: "Agree on the limits that it must keep.",
    Step.SET_TRAFFIC: "Find out what the traffic will be, since that decides whether it pays.",
    Step.PIN: "Compare it with the tokenizer in use today.",
    Step.SHRINK: "Cut it down to {size:,} slots.",
    Step.RESIZE: "Give it {size:,} slots.",
    Step.FIND_MIX: "Search for a better mix.",
    Step.HOLD: "Gather about {text} of text to learn from, or take a safer mix.",
    Step.ADD_TEXT: "Gather about {text} of text to learn from.",
    Step.EXPORT: "Put it to use.",
}


def explained(*texts: str) -> str:
    """The glossary's sentences for the terms that these texts use."""
    text = " ".join(texts).lower()
    return " ".join(said for term, said in GLOSSARY.items() if re.search(term, text))


def name_of(evidence: Evidence) -> str:
    """What the steps call the tokenizer: "70% Code" where that is the point, or its name."""
    tried, subject, trade_off = evidence.verdict.trial, evidence.subject, evidence.trade_off
    if trade_off and subject:
        before = sum(tried.baseline.shares.get(name, 0) for name in subject.group)
        if tried.baseline.recipe and abs(trade_off.now / 100 - before) > 0.005:
            return f"{share(trade_off.now / 100)} {subject.what}"
    name = tried.candidate.name
    return f"“{name}”" if name not in ("", CURRENT) else "this tokenizer"


def baseline_of(tried: Trial) -> str:
    name = tried.baseline.name
    return "an even mix" if name == EQUAL_SHARES and not tried.baseline.files else f"“{name}”"


def stance(found: Verdict, name: str) -> str:
    if not found.outcome or found.step is Step.PIN:
        return f"There is no verdict on {name} yet"
    if found.is_ready:
        return f"Go ahead with {name}"
    is_open = not found.obstacle or found.obstacle.status is Status.NOT_MEASURED
    return ("Do not commit to {} yet" if is_open else _STANCES[found.outcome]).format(name)


def who_pays(rows: Sequence[Record]) -> str:
    """The top payer and the top gainer, as a clause."""
    gains, pays = ([needs(row) for row in side[:1]] for side in sentences.gains_and_pays(rows))
    if gains and pays:
        return f"{pays[0]}, while {gains[0].removesuffix(' tokens')}"
    if gains or pays:
        return f"{(gains or pays)[0]}, and no text clearly {'pays' if gains else 'gains'}"
    return "no text clearly gains or pays"


def needs(row: Record) -> str:
    return f"{row['corpus']} needs {more_or_fewer(row['change'], digits=True)}"


def reason(found: Verdict) -> str:
    """The verdict's reason, as a clause. Who pays says it best, where that is the reason."""
    tried, check = found.trial, found.obstacle
    failed = [each for each in tried.unmet if each.status is Status.FAIL]
    has_payer = bool(sentences.gains_and_pays(tried.rows)[1])
    if found.step is Step.PIN:
        return "it was compared only with itself"
    if (
        found.is_ready
        or not found.outcome
        or (has_payer and any(c.gate.metric == "change" for c in failed))
    ):
        return who_pays(tried.rows)
    if check:
        return "one of its limits is not measured" if check.measure.gap else checks.in_brief(check)
    if found.step is Step.HOLD:
        return f"with more text to learn from, {checks.may_cross(tried.may_cross[0])}"
    reasons = {
        Step.RESIZE: "another number of slots would be better",
        Step.ADD_TEXT: "there is too little text to tell how many slots it needs",
    }
    return reasons.get(found.step, "the appendix has a warning about it")
