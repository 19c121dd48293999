"""Arithmetic on shares. Percentages are what people type; shares are fractions that sum to 1."""

import math
from collections.abc import Collection, Mapping
from contextlib import suppress

from tokenizer_lab.errors import LabError, unknown_name

Mix = Mapping[str, float] | str  # Percentages by selection, or a preset.
Shares = dict[str, float]
EXPONENT = 0.3  # Of temperature sampling, as XLM-R and mT5 chose it.
ROUNDING_PERCENT = 0.5  # 33.3 three times is a whole mix.
PRESETS = {"equal": 0, "natural": 1, "temperature": EXPONENT}


def normalised(weights: Mapping[str, float]) -> Shares:
    total = math.fsum(weights.values())
    if total <= 0:
        raise LabError("Every weight is 0. Give at least one corpus a share.")
    return {name: weight / total for name, weight in weights.items()}


def from_percentages(percents: Mapping[str, float], names: Collection[str], what: str) -> Shares:
    """({"a": 50}, "abc") -> {"a": 0.5, "b": 0.25, "c": 0.25}."""
    for name, percent in percents.items():
        if name not in names:
            raise LabError(f"In the {what}: {unknown_name('corpus', name, names)}")
        if not 0 <= percent <= 100:
            raise LabError(f'The {what} gives "{name}" {percent:g}%. Use 0 to 100.')
    total = math.fsum(percents.values())
    unnamed = len(names) - len(percents)
    if total > 100 + ROUNDING_PERCENT or (not unnamed and total < 100 - ROUNDING_PERCENT):
        raise LabError(
            f"The {what} adds up to {total:g}%. Make it 100%. Or keep it under 100% and give no "
            "percentage for some corpora, which then share the rest."
        )
    rest = 100 - total if total < 100 - 1e-6 else 0
    return normalised(
        {name: percents[name] if name in percents else rest / unnamed for name in names}
    )


def mix_shares(mix: Mix, full_bytes: Mapping[str, int]) -> Shares:
    """Each corpus's share. One without training text is only scored, so it gets 0."""
    trainable = {name: size for name, size in full_bytes.items() if size}
    if not trainable:
        raise LabError("No corpus has training text. Add one.")
    if isinstance(mix, str):
        return tempered(full_bytes, exponent_of(mix))
    for name, percent in mix.items():
        if percent and full_bytes.get(name) == 0:
            raise LabError(f'"{name}" has held-out text only. Leave it out of the mix.')
    percents = {name: percent for name, percent in mix.items() if percent or name in trainable}
    return dict.fromkeys(full_bytes, 0.0) | from_percentages(percents, trainable, "mix")


def exponent_of(preset: str) -> float:
    """The exponent of temperature sampling that a preset stands for: "natural" -> 1."""
    name, colon, number = (part.strip() for part in preset.lower().partition(":"))
    if not colon and name in PRESETS:
        return PRESETS[name]
    with suppress(ValueError):
        if name == "temperature" and 0 <= (exponent := float(number.replace(",", "."))) <= 1:
            return exponent
    raise LabError(
        f'"{preset}" is not a mix. Give percentages by corpus, "equal", "natural" or '
        '"temperature:0.3". In place of 0.3, you can give any exponent from 0 to 1. The exponent '
        "is 1 ÷ the temperature."
    )


def are_close(shares: Mapping[str, float], other: Mapping[str, float]) -> bool:
    """Whether each of `shares` equals its share in `other`, apart from rounding."""
    return all(math.isclose(shares[name], other.get(name, 0), rel_tol=1e-8) for name in shares)


def percentages(shares: Mapping[str, float]) -> dict[str, float]:
    """To ten decimals, and more under 1%: beside terabytes, a natural share can be a billionth."""

    def rounded(percent: float) -> float:
        return round(percent, 10 - math.floor(math.log10(percent)) if 0 < percent < 1 else 10)

    return {name: rounded(100 * share) for name, share in shares.items()}


def without(
    percents: Mapping[str, float], gone: Collection[str], names: Collection[str]
) -> dict[str, float]:
    """The percentages without the corpora in `gone`, scaled up if they had been a whole mix."""
    kept = {name: percent for name, percent in percents.items() if name not in gone}
    was_whole = math.fsum(percents.values()) >= 100 - ROUNDING_PERCENT
    if len(kept) == len(percents) or not (was_whole or kept.keys() >= set(names)):
        return kept
    return percentages(normalised(kept)) if any(kept.values()) else {}


def with_group_share(shares: Mapping[str, float], group: Collection[str], share: float) -> Shares:
    """The shares with `share` for the whole group, keeping the proportions inside and outside."""
    inside = {name: value for name, value in shares.items() if name in group}
    outside = {name: value for name, value in shares.items() if name not in group}
    if not inside or not outside:
        return normalised(shares)
    result: Shares = {}
    for part, total in ((inside, share), (outside, 1 - share)):
        proportions = normalised(part if any(part.values()) else dict.fromkeys(part, 1.0))
        result |= {name: total * value for name, value in proportions.items()}
    return {name: result[name] for name in shares}


def moved(
    shares: Mapping[str, float], group: Collection[str], share: float, locked: Collection[str]
) -> Shares:
    """The shares after `with_group_share`, as far as the locks allow.

    A corpus that is moved alone is not stopped by its own lock.
    """
    held = _held(shares, group, locked)
    free = {name: value for name, value in shares.items() if name not in held}
    low, high = share_limits(shares, group, locked)
    if high - low < 1e-9:
        return dict(shares)
    part = (min(max(share, low), high) - low) / (high - low)
    return keeping_locked(shares, with_group_share(free, group, part), held)


def share_limits(
    shares: Mapping[str, float], group: Collection[str], locked: Collection[str]
) -> tuple[float, float]:
    """The least and the most that `moved` can give the group."""
    held = _held(shares, group, locked)
    if len({name in group for name in shares if name not in held}) < 2:
        now = math.fsum(shares[name] for name in group)
        return now, now
    inside = math.fsum(shares[name] for name in held if name in group)
    return inside, 1 - math.fsum(shares[name] for name in held if name not in group)


def keeping_locked(
    shares: Mapping[str, float], wanted: Mapping[str, float], locked: Collection[str]
) -> Shares:
    """Shares in which the locked keep theirs, and the others divide the rest as in `wanted`."""
    free = {name: wanted[name] for name in shares if name not in locked}
    if not any(free.values()):
        return dict(shares)
    room = max(1 - math.fsum(shares[name] for name in shares if name in locked), 0)
    return {**shares, **{name: room * part for name, part in normalised(free).items()}}


def _held(shares: Mapping[str, float], group: Collection[str], locked: Collection[str]) -> set[str]:
    return {name for name in shares if name in locked and [name] != list(group)}


def tempered(sizes: Mapping[str, int], exponent: float) -> Shares:
    """Shares by temperature sampling. The exponent is 1 ÷ temperature: 1 is natural, 0 equal."""
    return normalised({name: size and size**exponent for name, size in sizes.items()})


def multipliers(shares: Mapping[str, float], train_bytes: Mapping[str, int]) -> dict[str, int]:
    """One integer for each corpus, by which its counts are multiplied to give it its share.

    Seven digits are kept, so rounding noise in the shares can't break a tie: natural shares
    give equal multipliers, and so exactly the merges of training on the text as it is.
    """
    rates = {name: share / train_bytes[name] for name, share in shares.items() if share}
    highest = max(rates.values())
    rates = {name: float(f"{rate / highest:.6e}") for name, rate in rates.items()}
    weighted_bytes = math.fsum(rate * train_bytes[name] for name, rate in rates.items())
    scale = 2 ** min(40, 61 - math.ceil(math.log2(weighted_bytes)))  # Any sum fits in int64.
    return {name: max(1, round(rates[name] * scale)) if name in rates else 0 for name in shares}
