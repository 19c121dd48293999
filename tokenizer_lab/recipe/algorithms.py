"""The algorithms, and what each can do. Other code asks this table, and never compares a name."""

from dataclasses import KW_ONLY, dataclass


@dataclass(frozen=True)
class Algorithm:
    label: str
    trainer: str  # "module:Class" in `training/`.
    _: KW_ONLY
    has_merges: bool = False  # Its trainer has `merges` and `supply`, so it is scored by replay.
    every_size_from_one_run: bool = False
    learns_from_counts: bool = True  # So it follows the split rule, and can follow a slider.
    crosses_words: bool = False  # Its last merges use a rule that cuts only at lines and digits.
    is_byte_level: bool = False
    is_sentencepiece: bool = False  # That library runs it, and cuts nothing before it encodes.
    is_greedy: bool = False  # It takes the longest piece, so it is scored by matching.
    slots_per_character: int = 1
    lacks: tuple[str, ...] = ()  # The options of a recipe that it can't take.

    @property
    def needs_unknown_token(self) -> bool:
        return not self.is_byte_level


_FOR_SUPERWORDS = ("superwords_from", "max_token_words")
_NEED_AN_ALPHABET = ("character_coverage", "required_characters")
_NEED_MERGES = ("like", "max_token_bytes", "keep_whole", *_FOR_SUPERWORDS)
# `sentencepiece` runs no pattern, and comes without tables for NFC.
_NOT_IN_SENTENCEPIECE = (*_NEED_MERGES, "split_pattern", "normalize")

ALGORITHMS = {
    "bpe": Algorithm(
        "BPE",
        "bpe:Bpe",
        has_merges=True,
        every_size_from_one_run=True,
        is_byte_level=True,
        lacks=(*_FOR_SUPERWORDS, *_NEED_AN_ALPHABET),
    ),
    "superbpe": Algorithm(
        "SuperBPE",
        "superbpe:SuperBpe",
        has_merges=True,
        crosses_words=True,
        is_byte_level=True,
        lacks=("keep_whole", *_NEED_AN_ALPHABET),
    ),
    "wordpiece": Algorithm(
        "WordPiece",
        "wordpiece:WordPiece",
        is_greedy=True,
        slots_per_character=2,
        lacks=_NEED_MERGES,
    ),
    "mingram": Algorithm(
        "MinGram",
        "mingram:MinGram",
        is_sentencepiece=True,
        lacks=tuple(name for name in _NOT_IN_SENTENCEPIECE if name != "max_token_bytes"),
    ),
    "unigram": Algorithm(
        "Unigram",
        "library_trainers:Unigram",
        learns_from_counts=False,
        is_sentencepiece=True,
        lacks=_NOT_IN_SENTENCEPIECE,
    ),
    "sentencepiece-bpe": Algorithm(
        "SentencePiece BPE",
        "library_trainers:SentencePieceBpe",
        is_sentencepiece=True,
        lacks=_NOT_IN_SENTENCEPIECE,
    ),
}
