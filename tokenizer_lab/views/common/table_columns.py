"""The columns of tables other than the per-corpus one, and what a view takes as a row."""

from collections.abc import Mapping
from typing import Any

from tokenizer_lab.metrics.catalogue import METRICS, Metric

Record = Mapping[str, Any]  # Any typed row, read by column name.
CODE_METRICS = {
    "tokens_per_identifier": Metric("Tokens per identifier", ".2f", "Over all occurrences."),
    "clean_identifier_rate": Metric(
        "Identifiers cut cleanly",
        ".1%",
        "Share of identifiers that are cut only at snake_case or camelCase boundaries, if at all.",
        lower_is_better=False,
    ),
    "whole_operator_rate": Metric(
        "Operators uncut", ".1%", "Share of operators like == or -> left whole.", "", False
    ),
    "tokens_per_line": Metric("Tokens per line", ".1f", "All tokens ÷ lines."),
    "whitespace_token_rate": Metric("Whitespace tokens", ".1%", "Share of tokens that are blank."),
}
OVERALL = {
    "cost": Metric(
        "Tokens per byte", ".4f", "Overall: each corpus counts by its share of traffic."
    ),
    "size": Metric("Size", ",.0f", "Slots in the vocabulary."),
    "gini": Metric(
        "Gini", ".3f", "Inequality of the premiums; 0 is equal.", "Needs a parallel set."
    ),
    "renyi_efficiency": Metric(
        "Rényi efficiency", ".3f", "How evenly the tokens are used; 1 is perfectly even."
    ),
    "unused_rate": Metric("Unused", ".0%", "Share of tokens absent from the held-out text."),
    "unknown_rate": METRICS["unknown_rate"],
    "lossless": METRICS["lossless"],
    "digits": Metric("1234567890", "", "How the number 1234567890 is cut into tokens."),
    "most_digits": Metric("Most digits", ".0f", "The most digits that any one token holds."),
}
PROBE = {
    "change": Metric("Change in tokens", "+.1%", "On the text that the probe scores."),
    "bits_per_byte": Metric(
        "Bits per byte", ".3f", "On held-out text. Comparable between tokenizers."
    ),
    "bits_per_byte_change": Metric("Change in bits", "+.1%", "Against the baseline's model."),
    "seed_spread": Metric("Seed spread", ".1%", "Standard deviation of the bits over seeds."),
    "token_perplexity": Metric("Token perplexity", ",.1f", "Not comparable between tokenizers."),
}
