"""Every per-corpus metric, described once. Charts, help text, gates and the CLI read this."""

import re
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Metric:
    label: str
    style: str  # A format specification.
    meaning: str
    empty_when: str = ""
    lower_is_better: bool = True
    unit: str = ""

    @property
    def is_percentage(self) -> bool:
        return self.style.endswith("%")

    @property
    def unsigned(self) -> "Metric":
        """The same metric, shown without a plus sign."""
        return replace(self, style=self.style.removeprefix("+"))

    def show(self, value: float | None, more_digits: int = 0) -> str:
        if value is None or value != value:
            return ""
        return f"{value:{self._style_with(more_digits)}} {self.unit}".strip().replace("-", "−")

    def rounded(self, value: float, more_digits: int = 0) -> float:
        """The number that `show` stands for."""
        style = self._style_with(more_digits).replace(",", "")
        if self.is_percentage:
            return float(f"{100 * value:{style[:-1]}f}") / 100
        return float(f"{value:{style}}")

    def _style_with(self, more_digits: int) -> str:
        return re.sub(r"(?<=\.)\d+", lambda digits: str(int(digits[0]) + more_digits), self.style)


_UNSPACED = "Empty for scripts written without spaces."
_NO_TERMS = "Empty for a corpus without rare terms, as in scripts written without spaces."
_FEW = "Empty with fewer than three held-out passages."

METRICS = {
    "bytes": Metric("Bytes", ",.0f", "UTF-8 bytes of the text scored."),
    "characters": Metric("Characters", ",.0f", "Code points of the text scored."),
    "tokens": Metric("Tokens", ",.0f", "Tokens in the text scored, with none added around it."),
    "tokens_per_byte": Metric(
        "Tokens per byte",
        ".3f",
        "Compares tokenizers on one corpus. Not a ranking of languages: scripts differ in bytes "
        "per character.",
    ),
    "bytes_per_token": Metric("Bytes per token", ".2f", "How many bytes a token holds.", "", False),
    "characters_per_token": Metric(
        "Characters per token", ".2f", "How many characters a token holds.", "", False
    ),
    "tokens_per_word": Metric(
        "Tokens per word", ".2f", "Fertility: all tokens ÷ words (runs of letters).", _UNSPACED
    ),
    "split_word_rate": Metric(
        "Split words",
        ".1%",
        "Share of words that take two or more tokens. A word includes the space before it.",
        _UNSPACED,
    ),
    "rare_split_rate": Metric(
        "Rare terms split", ".1%", "Share of rare terms that take two or more tokens.", _NO_TERMS
    ),
    "tokens_per_rare_term": Metric(
        "Tokens per rare term",
        ".2f",
        "Rare terms come from the glossary. With no glossary, they are the held-out words seen at "
        "most twice in training.",
        _NO_TERMS,
    ),
    "broken_character_rate": Metric(
        "Broken characters", ".1%", "Share of characters with a token boundary inside them."
    ),
    "unknown_rate": Metric(
        "Unknown character rate",
        ".2%",
        "Share of characters that fall in an unknown token, and so are lost.",
    ),
    "lossless": Metric("Lossless", "", "Whether decoding gives the text back exactly.", "", False),
    "premium": Metric(
        "Premium",
        ".2f",
        "Tokens ÷ the pivot language's tokens for the same content. The fair way to rank "
        "languages.",
        "Empty for corpora that are not parallel, or with over 10% unknown characters.",
    ),
    "change": Metric(
        "Change", "+.1%", "How many more or fewer tokens the text needs than with the baseline."
    ),
    "change_low": Metric("Change, low", "+.1%", "Lower end of the 95% interval.", _FEW),
    "change_high": Metric("Change, high", "+.1%", "Upper end of the 95% interval.", _FEW),
    "rare_worse_rate": Metric(
        "Rare terms worse",
        ".1%",
        "Share of rare terms that take more tokens than with the baseline.",
        _NO_TERMS,
    ),
    "rare_better_rate": Metric(
        "Rare terms better",
        ".1%",
        "Share of rare terms that take fewer tokens than with the baseline.",
        _NO_TERMS,
        False,
    ),
    "share": Metric("Share", ".1%", "Share of the training bytes."),
    "repetition": Metric(
        "Repetition",
        ".2f",
        "Share in the mix ÷ natural share: at 2, the corpus's text counts twice in training.",
    ),
}
