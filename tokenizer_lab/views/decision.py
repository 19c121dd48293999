"""Gates and the budget as tables to read and to edit."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import Any

from tokenizer_lab.decision.assessment import Assessment
from tokenizer_lab.decision.gates import GATE_METRICS, Check, Gate, Status
from tokenizer_lab.errors import LabError
from tokenizer_lab.recipe import Recipe
from tokenizer_lab.views import sentences
from tokenizer_lab.views.columns import Record
from tokenizer_lab.views.numbers import amount, percent
from tokenizer_lab.views.verdict import limit_of, name_of, value_of

SIGNS = {Status.PASS: "✓", Status.FAIL: "✗", Status.TOO_CLOSE: "≈", Status.NOT_MEASURED: "?"}
STATUS_COLOURS = {"✓ pass": "#3b7dd8", "✗ fail": "#d1495b", "≈ too close to call": "#d9772b"}
GATE_LABELS = {
    name: f"{metric.label}, {'%' if '%' in metric.style else metric.unit}".removesuffix(", ")
    for name, metric in GATE_METRICS.items()
}


def about_assessment(found: Assessment) -> str:
    tried, about = found.trial, f"A tokenizer of {found.vocab_size:,} tokens"
    if isinstance(tried.subject, Recipe):
        shares = {row["corpus"]: row["share"] for row in tried.rows}
        about = sentences.describe(tried.subject, shares, found.vocab_size)
    traffic, cost = sentences.describe_mix(tried.traffic_shares), percent(tried.traffic_change)
    return f"{about}, against: {found.policy.baseline_name}. Traffic ({traffic}) costs {cost}."


def gate_rows(checks: Sequence[Check]) -> list[dict[str, str]]:
    rows = []
    for check in checks:
        show, interval = GATE_METRICS[check.gate.metric].show, check.measure.interval
        rows.append(
            {
                "status": f"{SIGNS[check.status]} {check.status}",
                "gate": name_of(check),
                "corpus": check.measure.corpus or "",
                "value": value_of(check),
                "interval": " to ".join(map(show, interval or ())),
                "limit": limit_of(check.gate),
            }
        )
    return rows


def brief_gate_rows(checks: Sequence[Check]) -> list[dict[str, str]]:
    """The checks that don't pass; of those that do, only each gate's closest. Worst come first."""
    rows = gate_rows([check for check in checks if not check.passes])
    passed = (check for check in checks if check.passes)
    for _, group in groupby(passed, lambda check: (name_of(check), check.gate)):
        closest, *others = gate_rows(list(group))
        if others:
            closest["corpus"] += f" (the closest of {len(others) + 1})"
        rows.append(closest)
    return rows


def editable_gates(gates: Iterable[Gate]) -> list[Record]:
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


def training_rows(found: Assessment) -> list[Record]:
    names = ("Tokens", "FLOPs", "GPU hours", "Money")
    rows: list[Record] = []
    for name, now, before in zip(names, found.training, found.baseline_training, strict=True):
        sign = "+" if now > before else "−" if now < before else ""
        amounts = {"baseline": amount(before), "this tokenizer": amount(now)}
        rows.append({"estimate": name, **amounts, "difference": sign + amount(abs(now - before))})
    return rows


def memory_parts(found: Assessment) -> dict[str, float]:
    parts = found.policy.budget.memory_parts_mb(found.vocab_size, found.file_bytes)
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
    return 100 if "%" in GATE_METRICS[metric].style else 1


def _scaled(value: float | None, factor: float) -> float | None:
    return None if value is None else round(float(value) * factor, 12)
