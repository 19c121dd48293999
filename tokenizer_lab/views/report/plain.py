"""Words for a reader who has never heard of a token."""

import re
from collections.abc import Container, Sequence

from tokenizer_lab.analysis.by_group import Groups, by_member
from tokenizer_lab.candidates import CURRENT, EQUAL_SHARES
from tokenizer_lab.decision.evidence import Evidence
from tokenizer_lab.decision.policy import Policy
from tokenizer_lab.decision.trial import Trial
from tokenizer_lab.errors import listing
from tokenizer_lab.metrics.table import gains_and_losses
from tokenizer_lab.views.common import sentences
from tokenizer_lab.views.common.numbers import amount, money, percent, share
from tokenizer_lab.views.common.table_columns import Record

MOST_LOSERS = 4
TOKENS = "A language model reads text in pieces called tokens. Each costs time and money."
# A pattern that finds a term, and the sentence that a step shows if it uses the term.
GLOSSARY = {
    r"token": TOKENS,
    r"tokenizer": "A tokenizer cuts text into tokens.",
    r"slot": "The model has one slot for each different token.",
    r"\bmix": "The mix is the blend of text that tokens are learned from.",
    r"even mix": "An even mix has equal shares of every text.",
    r"script": "A script is a way of writing, such as an alphabet.",
    r"premium": "A premium compares how many tokens two languages need to say the same thing.",
    r"traffic": "Traffic is the text that the model will serve.",
    r"traffic cost": "Traffic cost is the change in tokens over all that text.",
    r"baseline": "The baseline is the tokenizer that this one is compared with.",
    r"corp(us|ora)": "A corpus is one kind of text.",
}


def definitions(*texts: str) -> str:
    """The glossary's sentences for the terms that these texts use."""
    text = " ".join(texts).lower()
    return " ".join(sentence for term, sentence in GLOSSARY.items() if re.search(term, text))


def name_of(evidence: Evidence) -> str:
    """What the steps call the tokenizer: "the 70% Code mix" if one share tells it, or its name."""
    trial = evidence.verdict.trial
    subject = evidence.subject
    trade_off = evidence.trade_off
    if trade_off and subject and trade_off.others_are_equal:
        before = sum(trial.baseline.shares.get(name, 0) for name in subject.group)
        if trial.baseline.recipe and abs(trade_off.now / 100 - before) > 0.005:
            return f"the {share(trade_off.now / 100)} {subject.what} mix"
    name = trial.candidate.name
    return f"“{name}”" if name not in ("", CURRENT) else "this tokenizer"


def baseline_of(trial: Trial) -> str:
    name = trial.baseline.name
    return "an even mix" if name == EQUAL_SHARES and not trial.baseline.files else f"“{name}”"


def who_gains_and_loses(rows: Sequence[Record], shown: Container[str]) -> str:
    """A clause on the corpus that loses most, and on one that gains, if possible a `shown` one."""
    gainers, losers = gains_and_losses(rows)
    gainers = [row for row in gainers if row["corpus"] in shown] or gainers
    if gainers and losers:
        return f"{_needs(losers[0])} tokens, while {_needs(gainers[0])}"
    if gainers:
        return f"{_needs(gainers[0])} tokens, and no text clearly loses"
    if losers:
        return f"{_needs(losers[0])} tokens, and no text clearly gains"
    return "no text clearly gains or loses"


def how_many_gain(rows: Sequence[Record], groups: Groups) -> str:
    """How many corpora gain and lose, with each group's worst loss, which its average hides."""
    gainers, losers = gains_and_losses(rows)
    counts = f"Of {len(rows)} texts, {len(gainers)} clearly gain and {len(losers)} clearly lose."
    if not losers:
        return counts
    group_of = by_member(groups)
    worst_in_group: dict[str, str] = {}
    for row in losers:
        named = f"{row['corpus']} ({percent(row['change'])})"
        worst_in_group.setdefault(group_of[row["corpus"]], named)
    return f"{counts} The losers include {listing([*worst_in_group.values()][:MOST_LOSERS])}."


def _needs(row: Record) -> str:
    return f"{row['corpus']} needs {sentences.how_many(row['change'], digits=True)}"


def overall(trial: Trial) -> str:
    """The saving or the loss over all text, and in money where that is known."""
    if trial.is_baseline:
        return ""
    needed = sentences.overall_change(trial)
    cost = in_money(trial.traffic_change, trial.policy)
    return f"Compared with {baseline_of(trial)}, this tokenizer needs {needed}{cost}."


def assumed_traffic(trial: Trial) -> str:
    """The traffic that `overall` rests on. Empty if the user gave none."""
    if trial.is_baseline or not trial.policy.has_traffic:
        return ""
    return f"That traffic is {sentences.describe_traffic(trial)}."


def in_money(change: float, policy: Policy) -> str:
    """A clause on what a change in tokens comes to in a year. Empty without the user's prices."""
    if not (yearly := policy.yearly_money):
        return ""
    difference = money(float(f"{yearly * change:.2g}"), policy.budget.currency)
    return f": about {difference} {'more' if change > 0 else 'less'} on {amount(yearly)} a year"
