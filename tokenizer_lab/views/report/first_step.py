"""The report's first step: the verdict, the user's limits, and who gains and loses."""

from dataclasses import replace
from typing import Any

from tokenizer_lab.analysis import by_group
from tokenizer_lab.analysis.by_group import Groups
from tokenizer_lab.decision.evidence import Evidence
from tokenizer_lab.decision.gates import DEFAULT_GATES, Status, worst_of_each_gate
from tokenizer_lab.decision.trial import Trial
from tokenizer_lab.metrics.table import is_flattered
from tokenizer_lab.recipe.selection import label_in
from tokenizer_lab.tokenizer import Concern
from tokenizer_lab.views.common import sentences
from tokenizer_lab.views.common.numbers import percent
from tokenizer_lab.views.decide import checks
from tokenizer_lab.views.decide.verdict_words import about_shrinking, headline
from tokenizer_lab.views.report import plain
from tokenizer_lab.views.report.report_bars import (
    Words,
    about_dashes,
    bars_of,
    corpora_with_bars,
    extremes,
)

MOST_GROUP_BARS = 10
MOST_LIMITS = 4


def _group_bars(trial: Trial, groups: Groups, most: int) -> list[Any]:
    """A bar for the mean of each of the groups that gain and lose most."""
    changes = {row["corpus"]: row["change"] for row in trial.rows}
    flattered = {row["corpus"] for row in trial.rows if is_flattered(row)}
    means = {}
    flags = {}
    for group, members in groups.items():
        if spread := by_group.spread(changes, members):
            label = f"{group} ({len(members)})"
            means[label] = spread.mean
            flags[label] = sentences.flag(bool(flattered.intersection(members)))
    return [
        [
            name,
            means[name],
            percent(means[name]) + flags[name],
            "worse" if means[name] > 0 else "better",
        ]
        for name in sorted(extremes(means, most), key=means.__getitem__)
    ]


def _about_group_bars(groups: int, room: int) -> str:
    which = "each group"
    if groups > room:
        which = f"the {room} groups of {groups} that gain and lose most"
    return f"Bars: the average change in {which}, with its number of texts in brackets."


def _limits(trial: Trial) -> list[Words]:
    """The user's limits, each beside its worst figure. Missed limits come first."""
    worst = worst_of_each_gate(trial.checks)
    worst.sort(key=lambda check: (check.passes, check.gate in DEFAULT_GATES))
    limits = []
    for check in worst[:MOST_LIMITS]:
        values = [other.measure.value for other in trial.checks if other.gate == check.gate]
        name = checks.name_of(check)
        if len(values) > 1:
            among = label_in(check.gate.corpus or "")
            covered = " ".join(filter(None, [str(len(values)), among, "texts"]))
            if len(set(values)) == 1:
                name += f", in all {covered}"
                check = replace(check, measure=check.measure._replace(corpus=None))
            else:
                name += f", worst result of {covered}"
        sign = checks.SIGNS[check.status]
        colour = checks.COLOURS.get(check.status, "inherit")
        figure = checks.beside_its_limit(check)
        if check.status is Status.TOO_CLOSE:
            figure += ": too close to call"
        limits.append({"sign": sign, "colour": colour, "name": name, "figure": figure})
    return limits


def answer(evidence: Evidence) -> Words:
    verdict = evidence.verdict
    featured = evidence.options.featured
    trial = verdict.trial
    groups = trial.candidate.engine.collection.shown_groups
    key = "Bars: the change in tokens."
    if groups:
        room = MOST_GROUP_BARS - len(featured)
        corpora = corpora_with_bars(trial, featured, len(featured))
        bars = _group_bars(trial, groups, room) + bars_of(trial, corpora)["bars"]
        key = _about_group_bars(len(groups), room)
    else:
        corpora = corpora_with_bars(trial, featured)
        bars = bars_of(trial, corpora)["bars"]
    key += about_dashes(trial, corpora)
    if any(map(is_flattered, trial.rows)):
        key += " ⚠ marks text that is partly lost."
    if (others := len(worst_of_each_gate(trial.checks)) - MOST_LIMITS) > 0:
        key += f" The other limits ({others}) are in the appendix."
    for caution in verdict.cautions:
        if caution.concern is Concern.OTHER_SIZE:
            key += (
                " The change is partly because this tokenizer knows {1:,} different tokens "
                "instead of {0:,}."
            ).format(*caution.figures)
    limits = _limits(trial)
    basis = [plain.assumed_traffic(trial), about_shrinking(verdict)]
    if groups:
        basis.append(plain.how_many_gain(trial.rows, groups))
    step = {
        "asked": evidence.options.title or f"A report on {plain.name_of(evidence)}",
        "title": headline(verdict),
        "overall": plain.overall(trial),
        "basis": " ".join(filter(None, basis)),
        "limits": limits,
        "lines": [key],
        "data": {"bars": bars},
    }
    names = [limit["name"] for limit in limits]
    return step | {
        "terms": plain.definitions(
            plain.TOKENS, *map(str, [step["title"], step["overall"], *names])
        )
    }
