"""Arithmetic on shares. Percentages are what people type; shares are fractions that sum to 1."""

import math
from collections.abc import Collection, Mapping

from tokenizer_lab.errors import LabError, listing, unknown_name
from tokenizer_lab.recipe.recipe import Mix

Shares = dict[str, float]
EXPONENT = 0.3  # Of temperature sampling, as XLM-R and mT5 chose it.
ROUNDING_PERCENT = 0.5  # 33.3 three times is a whole mix.
KIND = "kind:"  # As in "kind:code", which stands for all corpora of that kind.


def normalised(weights: Mapping[str, float]) -> Shares:
    total = math.fsum(weights.values())
    if total <= 0:
        raise LabError("Every weight is 0. Give at least one corpus a share.")
    return {name: weight / total for name, weight in weights.items()}


def from_percentages(given: Mapping[str, float], names: Collection[str], what: str) -> Shares:
    """({"a": 50}, "abc") -> {"a": 0.5, "b": 0.25, "c": 0.25}."""
    for name, percent in given.items():
        if name not in names:
            raise LabError(f"In the {what}: {unknown_name('corpus', name, names)}")
        if not 0 <= percent <= 100:
            raise LabError(f'The {what} gives "{name}" {percent:g}%. Use 0 to 100.')
    total = math.fsum(given.values())
    unnamed = len(names) - len(given)
    if total > 100 + ROUNDING_PERCENT or (not unnamed and total < 100 - ROUNDING_PERCENT):
        raise LabError(
            f"The {what} adds up to {total:g}%. Make it 100%, or less with some corpora "
            "left unnamed to share the rest."
        )
    rest = 100 - total if total < 100 - 1e-6 else 0
    return normalised({name: given[name] if name in given else rest / unnamed for name in names})


def spread_over_kinds(given: Mapping[str, float], kinds: Mapping[str, str]) -> dict[str, float]:
    """({"kind:code": 30, "a": 10}, {"a": "code", "b": "code"}) -> {"a": 10, "b": 20}."""
    named = {name: given[name] for name in given if name in kinds or not is_kind(name)}
    for kind in sorted(given.keys() - named.keys()):
        members = members_of(kind, kinds)
        rest = [name for name in members if name not in named]
        left = given[kind] - math.fsum(named[name] for name in members if name in named)
        if left < -1e-6 or (not rest and left > ROUNDING_PERCENT):
            raise LabError(
                f"{kind} is given {given[kind]:g}%, but its corpora are given "
                f"{given[kind] - left:g}%. Make them agree."
            )
        named |= {name: max(left, 0) / len(rest) for name in rest}
    return named


def is_kind(name: str) -> bool:
    return name.lower().startswith(KIND)


def members_of(name: str, kinds: Mapping[str, str]) -> list[str]:
    """The corpora that "kind:code" stands for. Any other name stands for itself."""
    if name in kinds or not is_kind(name):
        return [name]
    wanted = name[len(KIND) :].strip().lower()
    if members := [corpus for corpus, kind in kinds.items() if kind == wanted]:
        return members
    present = listing(KIND + kind for kind in dict.fromkeys(kinds.values()))
    raise LabError(f'No corpus here is of the kind "{wanted}". Choose from {present}.')


def mix_shares(mix: Mix, train_bytes: Mapping[str, int]) -> Shares:
    """Each corpus's share. One without training text is only scored, so it gets 0."""
    trainable = {name: size for name, size in train_bytes.items() if size}
    if not trainable:
        raise LabError("No corpus has training text. Add one.")
    if isinstance(mix, str):
        return normalised(train_bytes)
    for name, percent in mix.items():
        if percent and train_bytes.get(name) == 0:
            raise LabError(f'"{name}" has held-out text only. Leave it out of the mix.')
    given = {name: percent for name, percent in mix.items() if percent or name in trainable}
    return dict.fromkeys(train_bytes, 0.0) | from_percentages(given, trainable, "mix")


def are_close(shares: Mapping[str, float], other: Mapping[str, float]) -> bool:
    """Whether each of `shares` is the other's, but for rounding."""
    return all(math.isclose(shares[name], other.get(name, 0), rel_tol=1e-8) for name in shares)


def percentages(shares: Mapping[str, float]) -> dict[str, float]:
    return {name: round(100 * share, 10) for name, share in shares.items()}


def without(
    given: Mapping[str, float], gone: Collection[str], names: Collection[str]
) -> dict[str, float]:
    """Percentages less those of `gone`, scaled up if they had been a whole mix."""
    kept = {name: percent for name, percent in given.items() if name not in gone}
    was_whole = math.fsum(given.values()) >= 100 - ROUNDING_PERCENT
    if len(kept) == len(given) or not (was_whole or kept.keys() >= set(names)):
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
    low, high = reach(shares, group, locked)
    if high - low < 1e-9:
        return dict(shares)
    part = (min(max(share, low), high) - low) / (high - low)
    return holding(shares, with_group_share(free, group, part), held)


def reach(
    shares: Mapping[str, float], group: Collection[str], locked: Collection[str]
) -> tuple[float, float]:
    """The least and the most that `moved` can give the group."""
    held = _held(shares, group, locked)
    if len({name in group for name in shares if name not in held}) < 2:
        now = math.fsum(shares[name] for name in group)
        return now, now
    inside = math.fsum(shares[name] for name in held if name in group)
    return inside, 1 - math.fsum(shares[name] for name in held if name not in group)


def holding(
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


def tempered(train_bytes: Mapping[str, int], exponent: float) -> Shares:
    """Shares by temperature sampling. The exponent is 1 ÷ temperature: 1 is natural, 0 equal."""
    return normalised({name: size and size**exponent for name, size in train_bytes.items()})


def multipliers(shares: Mapping[str, float], train_bytes: Mapping[str, int]) -> dict[str, int]:
    """One integer a corpus, by which its counts are multiplied to give it its share.

    Seven digits are kept, so rounding noise in the shares can't break a tie: natural shares
    give equal multipliers, and so exactly the merges of training on the text as it is.
    """
    rates = {name: share / train_bytes[name] for name, share in shares.items() if share}
    highest = max(rates.values())
    rates = {name: float(f"{rate / highest:.6e}") for name, rate in rates.items()}
    weighted_bytes = math.fsum(rate * train_bytes[name] for name, rate in rates.items())
    scale = 2 ** min(40, 61 - math.ceil(math.log2(weighted_bytes)))  # Any sum fits in int64.
    return {name: max(1, round(rates[name] * scale)) if name in rates else 0 for name in shares}
