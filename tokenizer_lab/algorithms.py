"""The algorithms, and what each can do. Other code asks this table, and never compares a name."""

from dataclasses import KW_ONLY, dataclass


@dataclass(frozen=True)
class Algorithm:
    label: str
    trainer: str  # "module:Class" in `training/`.
    _: KW_ONLY
    every_size_from_one_run: bool = False  # Then its trainer has `merges` and `supply`.
    follows_split_rule: bool = True
    needs_unknown_token: bool = True


ALGORITHMS = {
    "bpe": Algorithm("BPE", "bpe:Bpe", every_size_from_one_run=True, needs_unknown_token=False),
    "wordpiece": Algorithm("WordPiece", "wordpiece:WordPiece"),
    "unigram": Algorithm("Unigram", "sentence_piece:Unigram", follows_split_rule=False),
    "sentencepiece-bpe": Algorithm(
        "SentencePiece BPE", "sentence_piece:SentencePieceBpe", follows_split_rule=False
    ),
}
