"""Gates and the budget as tables to read and to edit."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from itertools import groupby
from typing import Any

from tokenizer_lab.analysis.by_group import Groups, by_member
from tokenizer_lab.decision.budget import Budget
from tokenizer_lab.decision.costs import costs
from tokenizer_lab.decision.gate_table import GATES
from tokenizer_lab.decision.gates import Check, Gate
from tokenizer_lab.decision.trial import Trial
from tokenizer_lab.errors import LabError, listing
from tokenizer_lab.views.common.numbers import amount
from tokenizer_lab.views.common.table_columns import Record
from tokenizer_lab.views.decide.checks import (
    COLOURS,
    SIGNS,
    interval_of,
    limit_of,
    name_of,
    range_of,
    value_of,
)

STATUS_COLOURS = {f"{SIGNS[status]} {status}": colour for status, colour in COLOURS.items()}
_USUAL_GATES = ("change", "traffic_cost", "premium", "unknown_rate", "memory_mb")  # Offered first.
GATE_LABELS = {
    name: f"{m.label}, {'%' if m.is_percentage else m.unit}".removesuffix(", ")
    for name, m in ((name, GATES[name].metric) for name in [*_USUAL_GATES, *GATES])
}


def about_kept_values(budget: Budget) -> str:
    """A sentence on the user's own values, which a preset leaves alone. Empty for none."""
    kept = budget.own_values
    own = [f"“{f.metadata['label']}”" for f in fields(budget) if f.name in kept]
    return f"Your own values stay for {listing(own, 4)}." if own else ""


def gate_rows(checks: Sequence[Check], groups: Groups | None = None) -> list[dict[str, str]]:
    group_of = by_member(groups or {})
    return [
        {
            "status": f"{SIGNS[check.status]} {check.status}",
            "gate": name_of(check),
            **({"group": group_of.get(check.measure.corpus or "", "")} if groups else {}),
            "corpus": check.measure.corpus or "",
            "value": value_of(check),
            "interval": interval_of(check),
            "with more text": range_of(check),
            "limit": limit_of(check.gate),
        }
        for check in checks
    ]


def brief_gate_rows(checks: Sequence[Check]) -> list[dict[str, str]]:
    """Rows for the checks that don't pass, then for each gate's closest pass.

    `checks` must come worst first.
    """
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
    names = {label: name for name, label in GATE_LABELS.items()}
    gates = []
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


def cost_rows(trial: Trial) -> list[Record]:
    """The estimates beside the baseline's. Money is there only where its prices were given."""
    currency = trial.policy.budget.currency
    sides = costs(trial)
    estimates: dict[str, list[float | None]] = {"Memory, MB": [sum(side.memory) for side in sides]}
    if not trial.candidate.is_adapted:  # An adapted tokenizer's model is trained already.
        names = ["Training tokens", "Training FLOPs", "GPU hours"]
        if currency:
            names.append(f"Training, {currency}")
        estimates |= {name: [s.training[index] for s in sides] for index, name in enumerate(names)}
    estimates[f"Serving, {currency} a year"] = [side.yearly_money for side in sides]
    rows: list[Record] = []
    for name, (now, before) in estimates.items():
        if now is not None and before is not None:
            sign = "+" if now - before >= 0.5 else "−" if before - now > 0.5 else ""
            amounts = {"baseline": amount(before), "this tokenizer": amount(now)}
            rows.append(
                {"estimate": name, **amounts, "difference": sign + amount(abs(now - before))}
            )
    return rows


def memory_parts(trial: Trial) -> dict[str, float]:
    parts = costs(trial)[0].memory
    return dict(zip(("Body", "Embeddings", "KV cache", "Tokenizer file"), parts, strict=True))


def about_content(budget: Budget, assumed: Sequence[str]) -> str:
    """The content that latencies are estimated for. `assumed` are corpora without parallel text."""
    text = (
        "Every corpus is timed on the same content: the equivalent of an English prompt of "
        f"{budget.prompt_bytes:,} bytes and an English reply of {budget.reply_bytes:,} bytes."
    )
    if assumed:
        text += (
            f" The waits for {listing(assumed, 2)} may be overestimates. For a corpus without "
            "parallel text, the lab has to guess how many bytes the same content would take."
        )
    return text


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
            "pivot": row["pivot"],
        }
        for row, before in zip(rows, baseline_rows, strict=True)
    ]


def _unit(metric: str) -> float:
    return 100 if GATES[metric].metric.is_percentage else 1


def _scaled(value: float | None, factor: float) -> float | None:
    return None if value is None else round(float(value) * factor, 12)
