"""Gates and the budget as tables to read and to edit."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from itertools import groupby
from typing import Any, NamedTuple

from tokenizer_lab.decision.budget import Budget
from tokenizer_lab.decision.gate_table import GATES
from tokenizer_lab.decision.gates import Check, Gate
from tokenizer_lab.decision.verdict import Verdict
from tokenizer_lab.errors import LabError, listing
from tokenizer_lab.metrics.table import is_flattered
from tokenizer_lab.views.checks import COLOURS, SIGNS, interval_of, limit_of, name_of, value_of
from tokenizer_lab.views.columns import Record
from tokenizer_lab.views.numbers import amount, percent
from tokenizer_lab.views.sentences import flag

STATUS_COLOURS = {f"{SIGNS[status]} {status}": colour for status, colour in COLOURS.items()}
GATE_LABELS = {
    name: f"{m.label}, {'%' if '%' in m.style else m.unit}".removesuffix(", ")
    for name, m in ((name, kind.metric) for name, kind in GATES.items())
}


class KeyFigure(NamedTuple):
    label: str
    value: str
    against: str
    is_worse: bool | None  # None where it equals the baseline's.
    basis: str


def key_figures(found: Verdict) -> list[KeyFigure]:
    """Four figures for the person who pays. Money is in the currency of the budget's prices."""
    now, before, budget = found.costs, found.baseline_costs, found.trial.policy.budget
    worst = found.trial.worst

    def figure(
        label: str, ours: float, theirs: float, unit: str, basis: str, less: str = "less"
    ) -> KeyFigure:
        gap = round(ours - theirs)
        apart = f"{amount(abs(gap))}{unit} {'more' if gap > 0 else less}"
        against = apart if gap else "same as the baseline"
        return KeyFigure(label, amount(ours) + unit, against, gap > 0 if gap else None, basis)

    volume = f"{amount(budget.served_billions * 1e9)} of the baseline's tokens a year"
    cost = f"traffic cost {percent(found.trial.traffic_change)}"
    serving = f"{volume} at {budget.price_per_million:g} a million; {cost}."
    hours = f"{amount(now.training.gpu_hours)} GPU hours"
    training = f"{hours} at {budget.gpu_hour_price:g} each; attention is left out."
    pays = KeyFigure(
        "Who pays most", "Nobody", "no corpus needs more", None, "Measured on held-out text."
    )
    if (worst["change"] or 0) > 0:
        more = f"{percent(worst['change'])} tokens{flag(is_flattered(worst))}"
        pays = pays._replace(value=worst["corpus"], against=more, is_worse=True)
    weights = "Weights, KV cache and the tokenizer's file."
    run = figure(
        "Cost of the training run, est.", now.training.money, before.training.money, "", training
    )
    if found.trial.candidate.is_adapted:  # That run is over.
        run = figure(
            "Tokens", now.vocab_size, before.vocab_size, "", "Each is an embedding row.", "fewer"
        )
    return [
        figure("Money a year to serve, est.", now.serving_money, before.serving_money, "", serving),
        run,
        pays,
        figure("Memory, est.", sum(now.memory), sum(before.memory), " MB", weights),
    ]


def assumptions(budget: Budget) -> str:
    """What the estimates among the key figures rest on."""
    is_example = not budget.own_values.keys() & {
        "served_billions",
        "price_per_million",
        "gpu_hour_price",
    }
    prices = "example prices and volume, until you set your own" if is_example else "your prices"
    size = amount(round(budget.body_millions) * 1e6)
    return f"The estimates are for a model of about {size} parameters, at {prices}."


def about_kept_values(budget: Budget) -> str:
    """What a preset leaves as it is, if anything."""
    kept = budget.own_values
    own = [f"“{f.metadata['label']}”" for f in fields(budget) if f.name in kept]
    return f"Your own values stay for {listing(own, 4)}." if own else ""


def gate_rows(checks: Sequence[Check]) -> list[dict[str, str]]:
    return [
        {
            "status": f"{SIGNS[check.status]} {check.status}",
            "gate": name_of(check),
            "corpus": check.measure.corpus or "",
            "value": value_of(check),
            "interval": interval_of(check),
            "limit": limit_of(check.gate),
        }
        for check in checks
    ]


def brief_gate_rows(checks: Sequence[Check]) -> list[dict[str, str]]:
    """Rows for the checks that don't pass, then for each gate's closest pass. Give worst first."""
    rows = gate_rows([check for check in checks if not check.passes])
    passed = (check for check in checks if check.passes)
    for _, group in groupby(passed, lambda check: (name_of(check), check.gate)):
        closest, *others = gate_rows(list(group))
        if others:
            closest["corpus"] += f" (the closest of {len(others) + 1})"
        rows.append(closest)
    return rows


def editable_gates(gates: Iterable[Gate]) -> list[Record]:
    """Gates as rows to edit, with rates in percent, as people type them."""
    return [
        {"metric": GATE_LABELS[gate.metric], "corpus": gate.corpus, "task": gate.task}
        | {end: _scaled(getattr(gate, end), _unit(gate.metric)) for end in ("min", "max")}
        for gate in gates
    ]


def edited_gates(rows: Iterable[Mapping[Any, Any]]) -> tuple[Gate, ...]:
    names, gates = {label: name for name, label in GATE_LABELS.items()}, []
    for row in rows:
        cells = {
            key: value for key, value in row.items() if value == value and value not in (None, "")
        }
        if not cells:
            continue
        if "metric" not in cells:
            raise LabError("A gate has no metric. Choose one, or delete the row.")
        metric = names[cells["metric"]]
        low, high = (_scaled(cells.get(end), 1 / _unit(metric)) for end in ("min", "max"))
        gates.append(
            Gate(metric, corpus=cells.get("corpus"), task=cells.get("task"), min=low, max=high)
        )
    return tuple(gates)


def training_rows(found: Verdict) -> list[Record]:
    names = ("Tokens", "FLOPs", "GPU hours", "Money")
    rows: list[Record] = []
    for name, now, before in zip(
        names, found.costs.training, found.baseline_costs.training, strict=True
    ):
        sign = "+" if now > before else "−" if now < before else ""
        amounts = {"baseline": amount(before), "this tokenizer": amount(now)}
        rows.append({"estimate": name, **amounts, "difference": sign + amount(abs(now - before))})
    return rows


def memory_parts(found: Verdict) -> dict[str, float]:
    parts = found.costs.memory
    return dict(zip(("Body", "Embeddings", "KV cache", "Tokenizer file"), parts, strict=True))


def context_rows(
    rows: Sequence[Record], baseline_rows: Sequence[Record], tokens: int
) -> list[Record]:
    return [
        {
            "corpus": row["corpus"],
            "characters": tokens * (row["characters_per_token"] or 0),
            "baseline": tokens * (before["characters_per_token"] or 0),
            "words": tokens / row["tokens_per_word"] if row["tokens_per_word"] else None,
            "content": 1 / row["premium"] if row["premium"] else None,
        }
        for row, before in zip(rows, baseline_rows, strict=True)
    ]


def _unit(metric: str) -> float:
    return 100 if "%" in GATES[metric].metric.style else 1


def _scaled(value: float | None, factor: float) -> float | None:
    return None if value is None else round(float(value) * factor, 12)
