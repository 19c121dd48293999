"""Several tokenizers side by side."""

from collections.abc import Mapping, Sequence

import pandas as pd

from tokenizer_lab.analysis.by_group import Groups, spread
from tokenizer_lab.analysis.option_costs import changes_against
from tokenizer_lab.analysis.ranking import Ranking
from tokenizer_lab.candidates import CURRENT, EQUAL_SHARES, ON_CURRENT_MIX, Candidate, Comparison
from tokenizer_lab.decision.gate_table import GATES
from tokenizer_lab.decision.measures import traffic_change
from tokenizer_lab.errors import listing
from tokenizer_lab.metrics.catalogue import METRICS
from tokenizer_lab.metrics.table import value as value_of
from tokenizer_lab.recipe import ALGORITHMS, SPLIT_RULES
from tokenizer_lab.views.common import style
from tokenizer_lab.views.common.grid import Cell, RowGroup, grid
from tokenizer_lab.views.common.numbers import is_nil, percent
from tokenizer_lab.views.common.sentences import capitalised, describe, flag, more_or_fewer

WELL_COVERED = 0.99
POORLY_COVERED = 0.9
COVERAGE_KEY = (
    f"Blue is {WELL_COVERED:.0%} or more, grey {POORLY_COVERED:.0%} or more, and orange less."
)
RULES_KEY = (
    "The change in tokens when the current recipe is retrained under each split rule. Choose a "
    "rule in the sidebar, under More options."
)
_UNRANKED = ("unknown_rate", "share", "repetition", "lossless")


def which_is_best(ranking: Ranking, traffic: Mapping[str, float], *, is_set: bool) -> str:
    """A sentence on which takes the fewest tokens for the traffic, of those that lose no text."""
    costs = ranking.costs(traffic)
    where = "for your traffic" if is_set else "overall"
    if not costs:
        return "Each of these loses some of the text, so their counts can't be ranked."
    best, *others = costs
    first = _in_a_sentence(best)
    left_out = " Those that lose text are left out." if len(costs) < len(ranking.sizes) else ""
    if not others and left_out:
        return f"Only {first} keeps all of the text."
    if not others:
        comparison = ranking.comparisons[best]
        change = traffic_change(comparison, dict(traffic)).value or 0
        than = "as" if is_nil(change) else "than"
        baseline = _in_a_sentence(comparison.baseline.name)
        sentence = f"{first} needs {more_or_fewer(change)} {where} {than} {baseline}."
    elif tied := [name for name in others if is_nil(costs[best] / costs[name] - 1)]:
        sentence = (
            f"{listing(map(_in_a_sentence, [best, *tied]), 4)} tie for the fewest tokens {where}."
        )
    else:
        lead = f"{1 - costs[best] / costs[others[0]]:.1%} fewer than {_in_a_sentence(others[0])}"
        sentence = f"{first} needs the fewest tokens {where}, {lead}."
    return capitalised(sentence) + left_out


def _in_a_sentence(name: str) -> str:
    """ "Natural mix" -> "the natural mix". A name that the user gave stands in quotes."""
    if name in ON_CURRENT_MIX:
        return f"{ALGORITHMS[ON_CURRENT_MIX[name]].label} on the current mix"
    usual = {EQUAL_SHARES: "the equal mix", CURRENT: "the current recipe"}
    usual |= {name: f"the {name.lower()}" for name in ("Natural mix", "Temperature mix")}
    return usual.get(name, f"“{name}”")


def by_corpus(ranking: Ranking, column: str, notes: Mapping[str, str], groups: Groups) -> str:
    """A grid of one metric, coloured against the baseline. A cell with lost text is never blue."""
    metric = METRICS[column]
    table = ranking.by_corpus
    is_change = column.startswith("change")
    is_relative = is_change or GATES[column].is_relative
    is_ranked = column not in _UNRANKED and (ranking.has_one_baseline or not is_relative)
    winners = ranking.winners(column, metric.lower_is_better) if is_ranked else {}
    before = {
        (name, row["corpus"]): 0 if is_change else value_of(row, column)
        for name, rows in ranking.baseline_rows.items()
        for row in rows
    }

    def shown(value: float) -> str:
        return percent(value) if is_change else metric.show(value)

    def plain_cell(value: float, was: float | None, is_flattered: bool) -> Cell:
        worse_by = 0 if was is None or column in ("share", "repetition") else value - was
        worse_by *= 1 if metric.lower_is_better else -1
        colour = style.change_colour(max(worse_by, 0) if is_flattered else worse_by)
        hint = "Loses some of this text" if is_flattered else ""
        return Cell(shown(value) + flag(is_flattered), colour, value, was, hint)

    def cell(corpus: str, name: str, value: float, is_flattered: bool) -> Cell:
        if pd.isna(value):
            return Cell(hint=metric.empty_when)
        if not metric.style:
            return Cell("yes" if value else "no", style.BETTER if value else style.WORSE)
        plain = plain_cell(value, before[name, corpus], is_flattered)
        wins = name in winners.get(corpus, ())
        return plain._replace(text=f"★ {plain.text}", is_bold=True) if wins else plain

    rows: dict[str, list[Cell]] = {}
    for corpus, *rest in table[["corpus", "tokenizer", column, "flattered"]].to_numpy():
        rows.setdefault(corpus, []).append(cell(corpus, *rest))
    order = sorted(rows, key=lambda name: -max(abs(cell.value or 0) for cell in rows[name]))
    filled = {name: rows[name] for name in order if any(cell.text for cell in rows[name])}

    names = list(ranking.sizes)

    def group_cell(members: Sequence[str], place: int) -> Cell:
        cells = {corpus: filled[corpus][place] for corpus in members}
        own_rows = table[table["corpus"].isin(members) & table["tokenizer"].eq(names[place])]
        values = {corpus: cell.value for corpus, cell in cells.items()}
        if not (group_spread := spread(values, members, lower_is_better=metric.lower_is_better)):
            kept = int(own_rows[column].eq(True).sum())
            colour = style.BETTER if kept == len(cells) else style.WORSE
            return Cell() if metric.style else Cell(f"{kept} of {len(cells)}", colour)
        was = spread({corpus: cell.tick for corpus, cell in cells.items()}, members)
        is_flattered = bool(own_rows["flattered"].any())
        worst = f"worst: {group_spread.worst} {shown(values[group_spread.worst] or 0)}"
        return plain_cell(group_spread.mean, was and was.mean, is_flattered)._replace(note=worst)

    summed = {}
    for group, corpora in groups.items():
        if len(members := [name for name in corpora if name in filled]) > 1:
            summed[group] = RowGroup(
                [group_cell(members, place) for place in range(len(ranking.sizes))], members
            )
    order = sorted(summed, key=lambda group: -max(abs(c.value or 0) for c in summed[group].cells))
    return grid(
        list(ranking.sizes),
        filled,
        [notes.get(name, "") for name in ranking.sizes],
        corner="A group shows its mean" if summed else "",
        groups={group: summed[group] for group in order},
    )


def split_rules(comparisons: Mapping[str, Comparison], traffic: Mapping[str, float]) -> str:
    """A grid with a row for each rule: its overall change, and the corpora at either end."""

    def cell(change: float, note: str = "") -> Cell:
        return Cell(percent(change), style.change_colour(change), change, note=note)

    rows = {}
    for rule, comparison in comparisons.items():
        changes = changes_against(*comparison)
        ends = (pick(changes, key=changes.__getitem__) for pick in (min, max))
        overall = traffic_change(comparison, dict(traffic)).value or 0
        label = SPLIT_RULES[rule].label
        now = comparison.baseline.live_recipe
        if now and now.as_bpe().conventions.patterns == (SPLIT_RULES[rule].pattern,):
            label += " (now)"
        rows[label] = [cell(overall), *(cell(changes[n], n if changes[n] else "") for n in ends)]
    cheapest_first = dict(sorted(rows.items(), key=lambda row: row[1][0].value or 0))
    return grid(["Overall", "Best corpus", "Worst corpus"], cheapest_first)


def descriptions(ranking: Ranking) -> dict[str, str]:
    """A description of each column's tokenizer, with its baseline if the baselines differ."""
    against = "" if ranking.has_one_baseline else "; against {}"
    return {
        name: describe(candidate, ranking.sizes[name]) + against.format(_baseline(baseline))
        for name, (candidate, baseline) in ranking.comparisons.items()
    }


def about_baselines(ranking: Ranking) -> str:
    first = next(iter(ranking.comparisons.values())).baseline.name
    if ranking.has_one_baseline:
        return f"Blue is better than the baseline ({first}), and orange worse."
    return (
        "Each tokenizer has its own baseline until you pin one. Blue is better than that "
        "baseline, and orange worse."
    )


def _baseline(baseline: Candidate) -> str:
    recipe = None if baseline.files else baseline.recipe
    return f"{recipe.traits.label} of the same size on equal shares" if recipe else baseline.name


def ginis(ranking: Ranking) -> dict[str, str]:
    return {name: f"Gini {gini:.3f}" for name, gini in ranking.ginis.items() if gini is not None}


def coverage(table: pd.DataFrame) -> str:
    rows: dict[str, list[Cell]] = {}
    for script, part in table[["script", "coverage"]].to_numpy():
        shown = round(part, 3)
        colour = style.NEUTRAL if shown >= POORLY_COVERED else style.WORSE
        colour = style.BETTER if shown >= WELL_COVERED else colour
        rows.setdefault(script, []).append(Cell(f"{shown:.1%}", colour, part))
    return grid(list(table["tokenizer"].unique()), rows)


def with_flags(table: pd.DataFrame) -> pd.DataFrame:
    names = table["tokenizer"] + table["flattered"].map(flag)
    return table.assign(tokenizer=names).drop(columns="flattered")
