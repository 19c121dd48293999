"""The probe's runs -> one row a corpus, with what the seeds allow us to say."""

import numpy as np

from tokenizer_lab import limits
from tokenizer_lab.engine import Engine
from tokenizer_lab.errors import listing
from tokenizer_lab.metrics.catalogue import Metric
from tokenizer_lab.metrics.table import Row
from tokenizer_lab.probe.runs import TRUSTED_TEXT_BYTES, ProbeSettings, Run, text_bytes

STANDARD_ERRORS = 3  # Wide, because a dozen corpora or more are judged at once.
SMALLEST_MARGIN = 0.015  # One point more of the mix moves a corpus by up to 1%.
LIMITS = (
    "A model this small shows how easy the tokens are to predict early in training. It can't "
    "tell how a large model will reason, translate or write code, and it favours small "
    "vocabularies, whose tokens it sees more often. Compare tokenizers of one size."
)
COLUMNS = {
    "change": Metric("Change in tokens", "+.1%", "On the text that the probe scores."),
    "bits_per_byte": Metric("Bits per byte", ".3f", "Held out. Comparable between tokenizers."),
    "bits_per_byte_change": Metric("Change in bits", "+.1%", "Against the baseline's model."),
    "seed_spread": Metric("Seed spread", ".1%", "Standard deviation of the bits over seeds."),
    "token_perplexity": Metric("Token perplexity", ",.1f", "Not comparable between tokenizers."),
}


def rows(runs: list[Run], baseline: list[Run]) -> list[Row]:
    names = list(runs[0].bits)
    ours, theirs = (
        np.log([[run.bits[n] for n in names] for run in side]) for side in (runs, baseline)
    )
    variances = ours.var(axis=0, ddof=1) / len(runs) + theirs.var(axis=0, ddof=1) / len(baseline)
    # A few seeds can agree by luck, so no corpus is trusted more than the average one.
    margins = STANDARD_ERRORS * np.sqrt(np.maximum(variances, variances.mean()))
    table = []
    for index, name in enumerate(names):
        bits, before = (float(np.mean([run.bits[name] for run in s])) for s in (runs, baseline))
        change = bits / before - 1
        margin = 0.0 if runs == baseline else max(float(margins[index]), SMALLEST_MARGIN)
        tokens = runs[0].tokens[name]
        table.append(
            {
                "corpus": name,
                "bits_per_byte": bits / runs[0].bytes[name],
                "bits_per_byte_change": change,
                "bits_per_byte_change_low": change - margin,
                "bits_per_byte_change_high": change + margin,
                "seed_spread": float(ours[:, index].std(ddof=1)),
                "finding": "no difference"
                if abs(change) <= margin
                else "worse"
                if change > 0
                else "better",
                "change": tokens / max(baseline[0].tokens[name], 1) - 1,
                "token_perplexity": 2 ** (bits / max(tokens, 1)),
                "milliseconds_per_token": float(
                    np.median([r.milliseconds_per_token for r in runs])
                ),
            }
        )
    return table


def summary(table: list[Row]) -> str:
    parts = [
        f"{finding} for {listing(names, 4)}"
        for finding in ("better", "worse")
        if (names := [row["corpus"] for row in table if row["finding"] == finding])
    ]
    return (
        f"the model is {'; '.join(parts)}." if parts else "no difference beyond the seeds' noise."
    )


def cautions(engine: Engine, settings: ProbeSettings) -> list[str]:
    found = []
    if (size := text_bytes(engine)) < TRUSTED_TEXT_BYTES:
        found.append(
            f"Too little text to trust the probe: {limits.readable_size(size)}, where it needs "
            f"{limits.readable_size(TRUSTED_TEXT_BYTES)} or more. The model will memorise it."
        )
    if settings.steps < ProbeSettings().steps // 2:
        found.append(f"In {settings.steps} steps the model learns little more than token counts.")
    return found
