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
from tokenizer_lab.views.common.caution_words import worded
from tokenizer_lab.views.common.grid import Cell, grid
from tokenizer_lab.views.common.numbers import amount, percent
from tokenizer_lab.views.common.sentences import describe_mix, flag, more_or_fewer, overall
from tokenizer_lab.views.decide.checks import SIGNS, called, reasons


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
    made = open_ways(ways)
    way, saving_of_a_new_one = advise(ways)
    if way is None:
        return _none_passes(made)
    if way is Way.REPLACE:
        return f"Only a new tokenizer {_effect(made[way], usage)}"
    said = f"{title(way, made[way])}: that {_effect(made[way], usage)}"
    if way is Way.KEEP:
        said = "Keep it: neither extending nor shrinking it saves much within your gates."
    if saving_of_a_new_one:
        said += f" A new one saves {saving_of_a_new_one:.1%}, but needs a new training run."
    return said


def _none_passes(made: Mapping[Way, Adaptation]) -> str:
    fitting = [way for way in made if made[way].fits_memory]
    if not fitting:
        return "None of them passes your gates, and none fits the memory limit."
    if len(fitting) == len(made):
        return "None of them passes your gates."
    names = listing(WAYS[way].doing for way in fitting)
    verb = "fit" if len(fitting) > 1 else "fits"
    return f"None of them passes your gates. Only {names} {verb} the memory limit."


def figures(made: Adaptation, usage: str) -> list[tuple[str, str]]:
    worst = made.trial.worst
    pays = f"{worst['corpus']} {percent(worst['change'])}{flag(is_flattered(worst))}"
    return [
        (usage, percent(made.usage_change)),
        ("Worst corpus", pays if round(worst["change"] or 0, 3) > 0 else "0.0% or better"),
        ("Slots", f"{made.vocab_size:,}"),
        ("Memory, est.", f"{made.memory_mb:,.0f} MB" if made.memory_mb else "not known"),
        ("Asks of the model", asks(made.ways)),
    ]


def basis(ways: Adaptations, width: str) -> str:
    """What the cards' figures are measured against, and what their estimates assume."""
    tried = next(iter(open_ways(ways).values())).trial
    budget = tried.policy.budget
    return (
        f"Each percentage is the change in tokens against {tried.baseline.name}, on held-out text. "
        f"Traffic: {describe_mix(tried.traffic_shares)}. Memory is estimated {width}, "
        f"{budget.weight_bits:g} bits a weight and a context of {budget.context_tokens:,} tokens."
    )


def title(way: Way, made: Adaptation) -> str:
    is_shrunk_too = way is Way.EXTEND and made.ways[-1] is Way.SHRINK
    return "Extend, then shrink it" if is_shrunk_too else WAYS[way].title


def standing(made: Adaptation) -> list[tuple[Status, str]]:
    """A line for each way in which gates are unmet: missed, too close, or not measured."""
    leads = {
        Status.FAIL: "Misses",
        Status.TOO_CLOSE: "Too close",
        Status.NOT_MEASURED: "Not measured",
    }
    worst = {called(check): check.status for check in reversed(made.unmet)}
    names = {status: listing(sorted(n for n in worst if worst[n] is status)) for status in leads}
    return [
        (status, f"{SIGNS[status]} {leads[status]}: {names[status]}")
        for status in leads
        if names[status]
    ]


def asks(ways: Sequence[Way]) -> str:
    """What these steps ask of the model: a new training run, some further training, or nothing."""
    if Way.REPLACE in ways:
        return "a new training run"
    return "some further training" if Way.EXTEND in ways else "nothing"


def notes(ways: Adaptations) -> list[str]:
    """Why a way misses a gate, and each caution, once, with the ways that it is about."""
    found = open_ways(ways)
    about = dict[str, list[str]]()
    for way, made in found.items():
        for line in (*reasons(made.unmet), *worded(made.cautions, "It")):
            about.setdefault(line, []).append(WAYS[way].doing)
    return [
        line if len(named) == len(found) else f"{listing(named).capitalize()}: {line}"
        for line, named in about.items()
    ]


def changes(ways: Adaptations) -> str:
    found = {way: made for way, made in open_ways(ways).items() if not made.trial.is_baseline}
    cells: dict[str, list[Cell]] = {}
    for row in (row for made in found.values() for row in made.trial.rows):
        change = row["change"] or 0
        text = percent(change) + flag(is_flattered(row))
        cells.setdefault(row["corpus"], []).append(Cell(text, style.change_colour(change), change))
    ordered = sorted(cells, key=lambda name: cells[name][0].value or 0)
    headings = [title(*each) for each in found.items()]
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
            "title": "Saving on the held-out usage",
            "tickformat": ".3~%",
            "rangemode": "tozero",
        },
        margin={"l": 8, "r": 40, "t": 28, "b": 8},
        shapes=[style.rule("x", min(chosen, added[-1]), "chosen", style.NEUTRAL)],
    )


def _effect(made: Adaptation, usage: str) -> str:
    whole = f"{more_or_fewer(made.trial.traffic_change)} {overall(made.trial.policy)}"
    passes = "passes the gates that are measured" if made.unmet else "passes your gates"
    return f"{passes}. {usage} needs {more_or_fewer(made.usage_change)}, which makes {whole}."
