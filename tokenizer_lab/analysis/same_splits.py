"""How much text an adapted tokenizer still splits as its model's own did."""

from tokenizer_lab.candidates import Candidate, Comparison
from tokenizer_lab.corpus.text import Text
from tokenizer_lab.tokenizer import Tokenizer

MOST_LINES = 2000  # Of each corpus.


def same_split_rates(adapted: Candidate) -> dict[str, float]:
    """The `same_split_rate` of each corpus's held-out text, the lowest first."""
    original = Comparison.of(adapted).baseline
    collection = adapted.engine.collection

    def measure() -> dict[str, float]:
        rates = {
            name: same_split_rate(original.tokenizer, adapted.tokenizer, survey.held_out)
            for name, survey in collection.surveys.items()
        }
        return dict(sorted(rates.items(), key=lambda pair: pair[1]))

    key = "same_splits", adapted.key, original.key, collection.scoring_key
    return adapted.engine.cache.get(key, measure)


def same_split_rate(old: Tokenizer, new: Tokenizer, text: Text) -> float:
    """The share of lines that get the same tokens as before, and so the same outputs."""
    lines = [line for line in text.data.decode().split("\n") if line.strip()][:MOST_LINES]

    def splits(tokenizer: Tokenizer) -> list[list[bytes]]:
        pieces = tokenizer.pieces
        return [[pieces[index] for index in ids] for ids in tokenizer.encode_all(lines)]

    changed = sum(before != after for before, after in zip(splits(old), splits(new), strict=True))
    return 1 - changed / max(len(lines), 1)
