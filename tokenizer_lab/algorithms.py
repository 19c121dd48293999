"""The algorithms, and what each can do. Other code asks this table, and never compares a name."""

from dataclasses import KW_ONLY, dataclass


@dataclass(frozen=True)
class Algorithm:
    label: str
    trainer: str  # "module:Class" in `training/`.
    _: KW_ONLY
    every_size_from_one_run: bool = False  # Then its trainer has `merges` and `supply`.
    is_byte_level: bool = False
    follows_split_rule: bool = True

    @property
    def needs_unknown_token(self) -> bool:
        return not self.is_byte_level


ALGORITHMS = {
    "bpe": Algorithm("BPE", "bpe:Bpe", every_size_from_one_run=True, is_byte_level=True),
    "wordpiece": Algorithm("WordPiece", "wordpiece:WordPiece"),
    "unigram": Algorithm("Unigram", "sentence_piece:Unigram", follows_split_rule=False),
    "sentencepiece-bpe": Algorithm(
        "SentencePiece BPE", "sentence_piece:SentencePieceBpe", follows_split_rule=False
    ),
}
