"""A mix in the data team's terms: how many bytes of each corpus to sample."""

from collections.abc import Sequence
from typing import TypedDict

from tokenizer_lab.candidates import Candidate
from tokenizer_lab.limits import readable_size


class Sampling(TypedDict):
    """A row of `mix.csv`."""

    corpus: str
    group: str
    share: float
    total_bytes: int
    bytes_to_sample: int
    size_to_sample: str
    full_bytes: int
    has_full_size: bool  # Without one, `full_bytes` is the training text in the lab.
    epochs: float  # Above 1, text repeats.


def repeating(plan: Sequence[Sampling]) -> list[Sampling]:
    """The rows whose full size is known and too small for the total, the most repeated first."""
    rows = [row for row in plan if row["has_full_size"] and row["epochs"] > 1]
    return sorted(rows, key=lambda row: -row["epochs"])


def sampling_plan(candidate: Candidate, total_bytes: int) -> list[Sampling]:
    """A row for each corpus in the mix of a candidate with a live recipe, the largest first."""
    collection = candidate.engine.collection
    shares = candidate.shares
    return [
        Sampling(
            corpus=name,
            group=collection.group_of(name),
            share=float(f"{shares[name]:.6g}"),
            total_bytes=total_bytes,
            bytes_to_sample=round(shares[name] * total_bytes),
            size_to_sample=readable_size(shares[name] * total_bytes),
            full_bytes=collection.full_bytes[name],
            has_full_size=bool(collection.corpora[name].full_size),
            epochs=float(f"{shares[name] * total_bytes / collection.full_bytes[name]:.3g}"),
        )
        for name in sorted(filter(shares.get, shares), key=lambda name: -shares[name])
    ]
