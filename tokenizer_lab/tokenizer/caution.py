"""Cautions, which say where a figure misleads. `views/common/caution_words.py` words them."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple


class Concern(Enum):
    """What a caution is about. The comment beside a concern names its `figures`."""

    NOTHING_HELD_OUT = auto()
    LITTLE_HELD_OUT = auto()
    REPEATED = auto()  # Each corpus's share of held-out text that is left out.
    NOT_RUNNING_TEXT = auto()
    UNLIKE_TRAINING_TEXT = auto()
    UNTRAINED = auto()
    SERVED_UNTRAINED = auto()
    UNALIGNED = auto()
    NO_PIVOT = auto()
    NO_RANGE = auto()
    NO_FULL_SIZE = auto()
    SWITCHED_OFF = auto()
    TRAINED_ON_OFF = auto()
    OTHER_TEXT = auto()
    SAW_HELD_OUT = auto()
    NEVER_STORED = auto()
    RECIPE_EDITED = auto()
    RECIPE_UNREADABLE = auto()
    CONFIG_UNREAD = auto()
    HIDES_A_PATH = auto()
    THINNED = auto()  # The count below which words were sampled.
    SAMPLED = auto()  # The megabytes of text that were trained on.
    MERGES_RAN_OUT = auto()  # The size reached, and the size asked for.
    MEMORISED = auto()
    RARE_CHARACTERS = auto()  # Their slots, and a coverage that leaves few.
    UNKNOWN_TOKENS = auto()  # Each corpus's share of unknown characters.
    LOST_TEXT = auto()
    RECOMPOSED = auto()
    DECOMPOSED = auto()
    TERMS_CUT = auto()
    TERMS_TOO_LONG = auto()
    TERMS_WITHOUT_ROOM = auto()
    SUPERWORDS = auto()
    SUPERWORDS_LACK_TEXT = auto()  # The change in tokens against BPE.
    NO_SPECIAL_TOKENS = auto()
    OTHER_SIZE = auto()  # The baseline's size, and the tokenizer's.
    EXTENSION_RAN_OUT = auto()  # The tokens found.
    EXTENSION_CAPPED = auto()  # The pre-tokens, and the largest saving that they allow.
    BETTER_SPLIT_RULE = auto()  # The pre-tokens under the default rule.
    BYTES_MISSING = auto()  # How many.
    NEW_ROWS = auto()
    UNFAMILIAR_SPLITS = auto()
    CHANGED_SPLITS = auto()
    OWN_MODEL = auto()  # The model's width.
    LITTLE_PROBE_TEXT = auto()  # The megabytes there are, and those needed.
    FEW_PROBE_STEPS = auto()  # The steps.


class Caution(NamedTuple):
    concern: Concern
    corpora: Sequence[str] = ()
    figures: Sequence[float] = ()
    of_baseline: bool = False
    example: Sequence[str] = ()  # Two stretches of text, which differ.
    terms: Sequence[str] = ()


def caution_about(concern: Concern, corpora: Sequence[str]) -> list[Caution]:
    """A caution if there are such corpora, else none."""
    return [Caution(concern, corpora)] if corpora else []
