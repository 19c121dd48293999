"""A check in words says on which side of its limit the figure is."""

import pytest

from tokenizer_lab.decision.gates import Check, Gate, Measure, worst_of_each_gate
from tokenizer_lab.tokenizer import Caution, Concern
from tokenizer_lab.views.common.caution_words import caution_sentences
from tokenizer_lab.views.decide.checks import in_brief


def check(corpus, change, limit, **more):
    interval = (change - 0.03, change + 0.03)
    return Check(Gate("change", max=limit), Measure(corpus, change, interval, **more))


@pytest.mark.parametrize(
    ("change", "limit", "ending"),
    [
        (0.2, 0.05, "20.0% more tokens, over the limit of 5%"),
        (
            0.075,
            0.05,
            "7.5% more tokens, over the limit of 5%, though by less than the margin of error",
        ),
        (
            0.04,
            0.05,
            "4.0% more tokens, and the margin of error could put that over the limit of 5%",
        ),
        (-0.2, -0.35, "20.0% fewer tokens, short of the goal of 35% fewer"),
        (
            -0.36,
            -0.35,
            "36.0% fewer tokens, and the margin of error could put that short of the goal of 35% "
            "fewer",
        ),
    ],
)
def test_a_figure_past_its_limit_is_never_called_close(change, limit, ending):
    assert in_brief(check("Hindi", change, limit)) == f"Hindi needs {ending}"


def test_the_worst_corpus_is_the_worst_on_this_text():
    at_risk = check("English", 0.10, 0.15, more_text=(0.0, 0.2))
    worse_now = check("Russian", 0.11, 0.15, more_text=(0.1, 0.12))
    [worst] = worst_of_each_gate([at_risk, worse_now])
    assert (worst.measure.corpus, worst.measure.value) == ("Russian", 0.11)


def test_a_caution_that_both_tokenizers_have_is_told_once():
    ours = Caution(Concern.LOST_TEXT, ["German"])
    theirs = ours._replace(of_baseline=True)
    [told] = caution_sentences([ours, theirs])
    assert "baseline" in told and "This tokenizer" in told
    assert len(caution_sentences([ours, theirs._replace(corpora=["Thai"])])) == 2
