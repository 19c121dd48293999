"""The algorithms, and what each can do. Other code asks this table, and never compares a name."""

from dataclasses import KW_ONLY, dataclass


@dataclass(frozen=True)
class Algorithm:
    label: str
    trainer: str  # "module:Class" in `training/`.
    _: KW_ONLY
    has_merges: bool = False  # Its trainer has `merges` and `supply`, so it is scored by replay.
    every_size_from_one_run: bool = False  # Which also makes it quick enough to follow a slider.
    crosses_words: bool = False  # It ends under a rule that cuts only lines and digits apart.
    is_byte_level: bool = False
    follows_split_rule: bool = True
    lacks: tuple[str, ...] = ()  # The options of a recipe that it can't take.

    @property
    def needs_unknown_token(self) -> bool:
        return not self.is_byte_level


_FOR_SUPERWORDS = ("superwords_from", "max_token_words")
_NEED_MERGES = ("like", "max_token_bytes", "keep_whole", *_FOR_SUPERWORDS)
# `sentencepiece` has its own split rule, and comes without tables for NFC.
_NOT_IN_SENTENCEPIECE = (*_NEED_MERGES, "split_pattern", "normalize")

ALGORITHMS = {
    "bpe": Algorithm(
        "BPE",
        "bpe:Bpe",
        has_merges=True,
        every_size_from_one_run=True,
        is_byte_level=True,
        lacks=_FOR_SUPERWORDS,
    ),
    "superbpe": Algorithm(
        "SuperBPE",
        "superbpe:SuperBpe",
        has_merges=True,
        crosses_words=True,
        is_byte_level=True,
        lacks=("keep_whole",),
    ),
    "wordpiece": Algorithm("WordPiece", "wordpiece:WordPiece", lacks=_NEED_MERGES),
    "unigram": Algorithm(
        "Unigram", "sentence_piece:Unigram", follows_split_rule=False, lacks=_NOT_IN_SENTENCEPIECE
    ),
    "sentencepiece-bpe": Algorithm(
        "SentencePiece BPE",
        "sentence_piece:SentencePieceBpe",
        follows_split_rule=False,
        lacks=_NOT_IN_SENTENCEPIECE,
    ),
}
