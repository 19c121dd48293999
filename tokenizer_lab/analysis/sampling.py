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
    full_bytes: int | None  # None for a corpus that has no full size, as are its epochs.
    epochs: float | None  # Above 1, text repeats.


def repeating(plan: Sequence[Sampling]) -> list[Sampling]:
    """The rows whose full size is known and too small for the total, the most repeated first."""
    rows = [row for row in plan if (row["epochs"] or 0) > 1]
    return sorted(rows, key=lambda row: -(row["epochs"] or 0))


def sampling_plan(candidate: Candidate, total_bytes: int) -> list[Sampling]:
    """A row for each corpus in the mix of a candidate with a live recipe, the largest first."""
    collection = candidate.engine.collection
    shares = candidate.shares

    def row(name: str) -> Sampling:
        to_sample = shares[name] * total_bytes
        full_bytes = collection.full_bytes[name] if collection.corpora[name].full_size else None
        return Sampling(
            corpus=name,
            group=collection.group_of(name),
            share=float(f"{shares[name]:.6g}"),
            total_bytes=total_bytes,
            bytes_to_sample=round(to_sample),
            size_to_sample=readable_size(to_sample),
            full_bytes=full_bytes,
            epochs=float(f"{to_sample / full_bytes:.3g}") if full_bytes else None,
        )

    return [row(name) for name in sorted(filter(shares.get, shares), key=lambda n: -shares[n])]
