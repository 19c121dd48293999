"""Numbers as people read them."""

import math

from tokenizer_lab.limits import in_best_unit


def percent(value: float | None, digits: int = 1) -> str:
    if value is None:
        return "n/a"
    if not round(100 * value, digits):
        return f"{0:.{digits}%}"
    return f"{value:+.{digits}%}".replace("-", "−")


def share(value: float) -> str:
    """0.3 -> "30%", 0.02143 -> "2.1%". Only none reads as 0%, and only all as 100%."""
    digits = next((d for d in range(1, 9) if 0 < round(100 * value, d) < 100), 0)
    return f"{100 * value:.{digits}f}".removesuffix(".0") + "%"


def amount(value: float) -> str:
    """1.23e12 -> "1.23 trillion"."""
    if value >= 1e15:
        return f"{value:.3g}"
    for size, word in ((1e12, "trillion"), (1e9, "billion"), (1e6, "million")):
        if value >= size:
            return f"{value / size:.4g} {word}"
    return f"{value:,.0f}"


def roughly(size_bytes: float) -> str:
    """An estimated amount of text, rounded up to two digits: 21,600,000 -> "21 MB"."""
    number, unit = in_best_unit(size_bytes)
    step = 10 ** (math.floor(math.log10(number)) - 1)
    return f"{math.ceil(number / step - 1e-9) * step:g} {unit}"


def money(value: float, currency: str | None) -> str:
    return f"{amount(abs(value))} {currency}"


def is_nil(change: float) -> bool:
    """Whether a change is too small to show, which is under 0.05%."""
    return abs(change) < 0.0005
