"""Turns the probe's runs into a row for each corpus, with margins from the spread of the seeds."""

from collections.abc import Collection
from enum import StrEnum
from typing import TypedDict

import numpy as np

from tokenizer_lab import limits
from tokenizer_lab.candidates import Comparison
from tokenizer_lab.engine import Engine
from tokenizer_lab.probe.run_store import Run, RunStore
from tokenizer_lab.probe.runs import TRUSTED_TEXT_BYTES, ProbeSettings, stored_runs, text_bytes
from tokenizer_lab.tokenizer import Caution, Concern

STANDARD_ERRORS = 3  # Wide, because a dozen corpora or more are judged at once.
SMALLEST_MARGIN = 0.015  # One point more of the mix moves a corpus by up to 1%.


class Effect(StrEnum):
    BETTER = "better"
    WORSE = "worse"
    NO_DIFFERENCE = "no difference"


class ProbeRow(TypedDict):
    corpus: str
    bits_per_byte: float | None  # None, like the changes and the finding, where text is lost.
    bits_per_byte_change: float | None
    bits_per_byte_change_low: float | None
    bits_per_byte_change_high: float | None
    seed_spread: float
    finding: Effect | None
    change: float
    token_perplexity: float
    milliseconds_per_token: float


def stored_rows(comparison: Comparison, settings: ProbeSettings, store: RunStore) -> list[ProbeRow]:
    """The `rows` of a comparison. Empty until the probe has run on both of its sides."""
    if not (runs_of_both := stored_runs(comparison, settings, store)):
        return []
    lossy = {
        name
        for side in comparison
        for name, tally in side.scores.tallies.items()
        if tally.loses_text
    }
    return rows(*runs_of_both, lossy)


def rows(runs: list[Run], baseline: list[Run], lossy: Collection[str] = ()) -> list[ProbeRow]:
    """A row for each corpus. Lost text costs no bits, so a `lossy` corpus gets no finding."""
    names = list(runs[0].bits)
    ours, theirs = (
        np.log([[run.bits[n] for n in names] for run in side]) for side in (runs, baseline)
    )
    variances = ours.var(axis=0, ddof=1) / len(runs) + theirs.var(axis=0, ddof=1) / len(baseline)
    # A few seeds can agree by luck, so no corpus is trusted more than the average one.
    margins = STANDARD_ERRORS * np.sqrt(np.maximum(variances, variances.mean()))
    milliseconds = float(np.median([run.milliseconds_per_token for run in runs]))
    table: list[ProbeRow] = []
    for index, name in enumerate(names):
        bits = float(np.mean([run.bits[name] for run in runs]))
        baseline_bits = float(np.mean([run.bits[name] for run in baseline]))
        change = bits / baseline_bits - 1
        margin = 0.0 if runs == baseline else max(float(margins[index]), SMALLEST_MARGIN)
        tokens = runs[0].tokens[name]
        direction = Effect.WORSE if change > 0 else Effect.BETTER
        table.append(
            {
                "corpus": name,
                "bits_per_byte": bits / runs[0].bytes[name],
                "bits_per_byte_change": change,
                "bits_per_byte_change_low": change - margin,
                "bits_per_byte_change_high": change + margin,
                "seed_spread": float(ours[:, index].std(ddof=1)),
                "finding": direction if abs(change) > margin else Effect.NO_DIFFERENCE,
                "change": tokens / max(baseline[0].tokens[name], 1) - 1,
                "token_perplexity": 2 ** (bits / max(tokens, 1)),
                "milliseconds_per_token": milliseconds,
            }
        )
        if name in lossy:
            table[-1].update({"bits_per_byte": None, "bits_per_byte_change": None, "finding": None})
            table[-1].update({"bits_per_byte_change_low": None, "bits_per_byte_change_high": None})
    return table


def cautions(engine: Engine, settings: ProbeSettings) -> list[Caution]:
    warnings = []
    if (size := text_bytes(engine)) < TRUSTED_TEXT_BYTES:
        megabytes = [size / limits.MB, TRUSTED_TEXT_BYTES / limits.MB]
        warnings.append(Caution(Concern.LITTLE_PROBE_TEXT, figures=megabytes))
    if settings.steps < ProbeSettings().steps // 2:
        warnings.append(Caution(Concern.FEW_PROBE_STEPS, figures=[settings.steps]))
    return warnings
