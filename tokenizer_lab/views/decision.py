"""Gates and the budget as tables to read and to edit."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import Any

from tokenizer_lab.decision.assessment import Assessment
from tokenizer_lab.decision.budget import Budget
from tokenizer_lab.decision.gates import GATE_METRICS, Check, Gate
from tokenizer_lab.errors import LabError
from tokenizer_lab.metrics.table import Row

SIGNS = {"pass": "✓", "fail": "✗", "too close to call": "≈", "not measured": "?"}
STATUS_COLOURS = {"✓ pass": "#3b7dd8", "✗ fail": "#d1495b", "≈ too close to call": "#d9772b"}
GATE_LABELS = {
    name: f"{metric.label}, {'%' if '%' in metric.style else metric.unit}".removesuffix(", ")
    for name, metric in GATE_METRICS.items()
}


def gate_rows(checks: Sequence[Check]) -> list[Row]:
    rows = []
    for check in checks:
        show, interval = GATE_METRICS[check.gate.metric].show, check.measure.interval
        rows.append(
            {
                "status": f"{SIGNS[check.status]} {check.status}",
                "gate": check.name,
                "corpus": check.measure.corpus or "",
                "value": check.shown,
                "interval": " to ".join(map(show, interval or ())),
                "limit": check.gate.limit,
            }
        )
    return rows


def brief_gate_rows(checks: Sequence[Check]) -> list[Row]:
    """The checks that don't pass; of those that do, only each gate's closest. Worst come first."""
    rows = gate_rows([check for check in checks if check.status != "pass"])
    passed = (check for check in checks if check.status == "pass")
    for _, group in groupby(passed, lambda check: (check.name, check.gate)):
        closest, *others = gate_rows(list(group))
        if others:
            closest["corpus"] += f" (the closest of {len(others) + 1})"
        rows.append(closest)
    return rows


def editable_gates(gates: Iterable[Gate]) -> list[Row]:
    """Rates in percent, as people type them."""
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


def training_rows(assessment: Assessment) -> list[Row]:
    rows = []
    for name, now in assessment.training.items():
        before = assessment.baseline_training[name]
        amounts = {"baseline": before, "this tokenizer": now}
        difference = ("+" if now > before else "−" * (now < before)) + amount(abs(now - before))
        rows.append(
            {
                "estimate": name,
                **{k: amount(v) for k, v in amounts.items()},
                "difference": difference,
            }
        )
    return rows


def context_rows(rows: Sequence[Row], baseline_rows: Sequence[Row], budget: Budget) -> list[Row]:
    return [
        {
            "corpus": row["corpus"],
            "characters": budget.context_characters(row),
            "baseline": budget.context_characters(before),
            "words": budget.context_tokens / row["tokens_per_word"]
            if row["tokens_per_word"]
            else None,
            "content": 1 / row["premium"] if row["premium"] else None,
        }
        for row, before in zip(rows, baseline_rows, strict=True)
    ]


def amount(value: float) -> str:
    """1.23e12 -> "1.23 trillion"."""
    if value >= 1e15:
        return f"{value:.3g}"
    for size, word in ((1e12, "trillion"), (1e9, "billion"), (1e6, "million")):
        if value >= size:
            return f"{value / size:.4g} {word}"
    return f"{value:,.0f}"


def _unit(metric: str) -> float:
    return 100 if "%" in GATE_METRICS[metric].style else 1


def _scaled(value: float | None, factor: float) -> float | None:
    return None if value is None else round(float(value) * factor, 12)
