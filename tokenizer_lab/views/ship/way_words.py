"""Keeping, extending, shrinking and replacing a model's tokenizer, in words and charts."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import plotly.graph_objects as go

from tokenizer_lab.adapting.ways import Adaptation, Adaptations, advise, open_ways
from tokenizer_lab.candidates import Way
from tokenizer_lab.decision.budget import Budget
from tokenizer_lab.decision.gates import Status
from tokenizer_lab.errors import listing
from tokenizer_lab.metrics.table import is_flattered
from tokenizer_lab.views.common import style
from tokenizer_lab.views.common.caution_words import caution_sentences
from tokenizer_lab.views.common.grid import Cell, grid
from tokenizer_lab.views.common.numbers import amount, percent
from tokenizer_lab.views.common.sentences import (
    describe_traffic,
    flag,
    more_or_fewer,
    overall_change,
)
from tokenizer_lab.views.decide.checks import SIGNS, name_in_sentence, reasons

MUCH_MEMORY = 0.1


class WayWords(NamedTuple):
    title: str
    doing: str


WAYS = {
    Way.KEEP: WayWords("Keep it", "keeping it"),
    Way.EXTEND: WayWords("Extend it", "extending it"),
    Way.SHRINK: WayWords("Shrink it", "shrinking it"),
    Way.REPLACE: WayWords("Train a new one", "a new tokenizer"),
}


def usage_name(usage: Sequence[str]) -> str:
    return usage[0] if len(usage) == 1 else "The usage"


def answer(ways: Adaptations, usage: str) -> str:
    """The advice in words."""
    adaptations = open_ways(ways)
    way, saving_of_a_new_one = advise(ways)
    if way is None:
        return _none_passes(adaptations)
    if way is Way.REPLACE:
        return f"Only a new tokenizer {_effect(adaptations[way], usage)}"
    advice = f"{title(way, adaptations[way])}: the result {_effect(adaptations[way], usage)}"
    if way is Way.KEEP:
        advice = "Keep it: neither extending nor shrinking it saves much within your gates."
    if saving_of_a_new_one:
        advice += f" A new one saves {saving_of_a_new_one:.1%}, but needs a new training run."
    if way is not Way.SHRINK:
        advice += _memory_saved_by_shrinking(adaptations)
    return advice


def _memory_saved_by_shrinking(adaptations: Mapping[Way, Adaptation]) -> str:
    """A sentence for those who want a smaller model, if shrinking passes and saves much."""
    shrunk = adaptations.get(Way.SHRINK)
    before = adaptations[Way.KEEP].memory_mb
    if not (shrunk and shrunk.memory_mb and before) or shrunk.missed:
        return ""
    saving = 1 - shrunk.memory_mb / before
    if saving < MUCH_MEMORY:
        return ""
    return (
        f" If you want a smaller model instead, shrink it: that saves {saving:.0%} of the memory."
    )


def _none_passes(adaptations: Mapping[Way, Adaptation]) -> str:
    fitting = [way for way in adaptations if adaptations[way].fits_memory]
    if not fitting:
        return "None of them passes your gates, and none fits the memory limit."
    if len(fitting) == len(adaptations):
        return "None of them passes your gates."
    names = listing(WAYS[way].doing for way in fitting)
    verb = "fit" if len(fitting) > 1 else "fits"
    return f"None of them passes your gates. Only {names} {verb} the memory limit."


def figures(adaptation: Adaptation, usage: str) -> list[tuple[str, str]]:
    worst = adaptation.trial.worst
    pays = f"{worst['corpus']} {percent(worst['change'])}{flag(is_flattered(worst))}"
    rate = adaptation.same_split_rate
    memory = (
        f"{adaptation.memory_mb:,.0f}\N{NO-BREAK SPACE}MB" if adaptation.memory_mb else "not known"
    )
    return [
        (f"Tokens for {usage}", percent(adaptation.usage_change)),
        ("Worst corpus", pays if round(worst["change"] or 0, 3) > 0 else "none gets worse"),
        *(
            []
            if rate is None
            else [("Lines split as before", f"{rate:.1%} (lowest of any corpus)")]
        ),
        ("Slots", f"{adaptation.vocab_size:,}"),
        (f"Memory at {adaptation.trial.policy.budget.weight_bits:g} bits, est.", memory),
        ("The model needs", training_needed(adaptation.ways)),
    ]


def basis_note(ways: Adaptations, width: str) -> str:
    """What the cards' figures are measured against, and what their estimates assume."""
    trial = next(iter(open_ways(ways).values())).trial
    budget = trial.policy.budget
    return (
        f"Each percentage is the change in tokens against {trial.baseline.name}, on held-out text. "
        f"Traffic: {describe_traffic(trial)}. Memory is estimated {width}, "
        f"{budget.weight_bits:g} bits a weight and a context of {budget.context_tokens:,} tokens."
    )


def title(way: Way, adaptation: Adaptation) -> str:
    is_shrunk_too = way is Way.EXTEND and adaptation.ways[-1] is Way.SHRINK
    return "Extend, then shrink it" if is_shrunk_too else WAYS[way].title


def unmet_lines(adaptation: Adaptation) -> list[tuple[Status, str]]:
    """A line for each status of the unmet gates: missed, too close, or not measured."""
    leads = {
        Status.FAIL: "Fails on",
        Status.TOO_CLOSE: "Too close",
        Status.NOT_MEASURED: "Not measured",
    }
    worst = {name_in_sentence(check): check.status for check in reversed(adaptation.unmet)}
    names = {status: listing(sorted(n for n in worst if worst[n] is status)) for status in leads}
    return [
        (status, f"{SIGNS[status]} {leads[status]}: {names[status]}")
        for status in leads
        if names[status]
    ]


def training_needed(ways: Sequence[Way]) -> str:
    """The training that the model needs after these steps."""
    if Way.REPLACE in ways:
        return "a new training run"
    return "some further training" if Way.EXTEND in ways else "no training"


def notes(ways: Adaptations) -> list[str]:
    """Each missed gate and each caution, once. A note names its ways, unless it is about all."""
    adaptations = open_ways(ways)
    ways_of_note = dict[str, list[str]]()
    for way, adaptation in adaptations.items():
        cautions = caution_sentences(adaptation.cautions, "The tokenizer")
        for line in (*reasons(adaptation.unmet), *cautions):
            ways_of_note.setdefault(line, []).append(WAYS[way].doing)
    return [
        line if len(named) == len(adaptations) else f"{listing(named).capitalize()}: {line}"
        for line, named in ways_of_note.items()
    ]


def changes(ways: Adaptations) -> str:
    adaptations = {
        way: adaptation
        for way, adaptation in open_ways(ways).items()
        if not adaptation.trial.is_baseline
    }
    cells: dict[str, list[Cell]] = {}
    for row in (row for adaptation in adaptations.values() for row in adaptation.trial.rows):
        change = row["change"] or 0
        text = percent(change) + flag(is_flattered(row))
        cells.setdefault(row["corpus"], []).append(Cell(text, style.change_colour(change), change))
    ordered = sorted(cells, key=lambda name: cells[name][0].value or 0)
    headings = [title(*each) for each in adaptations.items()]
    return grid(headings, {name: cells[name] for name in ordered}, corner="Change in tokens")


def saving_curve(savings: Mapping[int, float], chosen: int, budget: Budget) -> go.Figure:
    added = list(savings)
    line = style.line("Usage", added, list(savings.values()), style.BETTER, ".1%")
    line.update(mode="lines+markers", hovertemplate="%{y:.1%}<extra></extra>")
    texts = [f"{count:,}<br>{amount(budget.embedding_parameters(count))}" for count in added]
    return style.figure(
        [line],
        380,
        xaxis={
            "title": "Slots added, and under them the parameters that they cost",
            "tickvals": added,
            "ticktext": texts,
            "type": "log",
        },
        yaxis={
            "title": "Tokens saved on the held-out usage text",
            "tickformat": ".3~%",
            "rangemode": "tozero",
        },
        margin={"l": 8, "r": 40, "t": 28, "b": 8},
        shapes=[style.rule("x", min(chosen, added[-1]), "chosen", style.NEUTRAL)],
    )


def _effect(adaptation: Adaptation, usage: str) -> str:
    whole = overall_change(adaptation.trial)
    passes = "passes the gates that are measured" if adaptation.unmet else "passes your gates"
    return f"{passes}. {usage} needs {more_or_fewer(adaptation.usage_change)}. That means {whole}."
