"""What a recipe may add to a plain vocabulary. The command and the page both read this table."""

from enum import Enum, auto
from typing import NamedTuple

from tokenizer_lab import limits
from tokenizer_lab.recipe.roles import ROLES

# The saving hardly moves from 40 to 80%, or past four words. A stored recipe that names neither
# gets these, so they must never change.
SWITCH_PERCENT = 60
MOST_WORDS = 4
LEAST_COVERAGE = 0.5


class Form(Enum):
    """How an option's value is given."""

    SWITCH = auto()
    COUNT = auto()
    FRACTION = auto()
    TEXT = auto()
    FILE = auto()  # A long text: a file for the command, and a box on the page.
    SEVERAL = auto()


class RecipeOption(NamedTuple):
    label: str
    form: Form
    meaning: str
    metavar: str | None = None
    bounds: tuple[float, float] | None = None
    brief: str = ""  # A few words on its value, if it changes how text is counted.
    changes_tokens: bool = False  # Whether to say what it costs.


# By the name of the recipe's field.
OPTION_TABLE = {
    "like": RecipeOption(
        "Take conventions from",
        Form.TEXT,
        "Copy the split rule, special tokens and chat template from this tokenizer, which must be "
        "a byte-level BPE. The lab still learns a new vocabulary.",
        "TOKENIZER",
        brief="like {}",
    ),
    "split_pattern": RecipeOption(
        "Your own split pattern",
        Form.TEXT,
        "A regular expression to use in place of the split rule.",
        "REGEX",
        brief="its own split pattern",
    ),
    "normalize": RecipeOption(
        "Normalise to NFC",
        Form.TEXT,
        "Compose letters and their marks first, so that composed and decomposed text get the "
        "same tokens.",
        "nfc",
        brief="NFC",
    ),
    "roles": RecipeOption(
        "Roles",
        Form.SEVERAL,
        f"Give a special token one of the roles {', '.join(ROLES)}. Tokens with well-known names "
        "get their roles automatically.",
        "ROLE=TOKEN",
    ),
    "add_bos": RecipeOption(
        "Add BOS to each text",
        Form.SWITCH,
        "Encoding puts the bos token before each text. The lab does not count that token.",
    ),
    "add_eos": RecipeOption(
        "Add EOS to each text",
        Form.SWITCH,
        "Encoding puts the eos token after each text. The lab does not count that token.",
    ),
    "reserve": RecipeOption(
        "Spare special tokens",
        Form.COUNT,
        "Spare special tokens, named <|reserved_0|> and so on, for uses after training.",
        "N",
        (0, limits.RESERVED_TOKENS),
    ),
    "chat_template": RecipeOption(
        "Chat template", Form.FILE, "The Jinja text that apply_chat_template runs.", "FILE"
    ),
    "max_length": RecipeOption(
        "Maximum length",
        Form.COUNT,
        "The most tokens that the model takes. Truncation cuts there.",
        "N",
        (1, 2**40),
    ),
    "max_token_bytes": RecipeOption(
        "Longest token, in bytes",
        Form.COUNT,
        "No token is longer than this many bytes.",
        "N",
        (2, 2**20),
        "tokens up to {} bytes",
        changes_tokens=True,
    ),
    "whole_characters": RecipeOption(
        "Whole characters",
        Form.SWITCH,
        "No token joins part of one character to another character.",
        brief="whole characters",
        changes_tokens=True,
    ),
    "keep_whole": RecipeOption(
        "Terms to keep whole",
        Form.FILE,
        "Terms, one on each line. Each becomes a single token, through ordinary merges.",
        "FILE",
        brief="{} to keep whole",
        changes_tokens=True,
    ),
    "superwords_from": RecipeOption(
        "Superwords start at (% of merges)",
        Form.COUNT,
        "In SuperBPE, the percentage of the merges that are learned before tokens may cross "
        f"spaces. Default: {SWITCH_PERCENT}.",
        "PERCENT",
        (1, 100),
        "superwords from {}%",
    ),
    "max_token_words": RecipeOption(
        "Most words in a token",
        Form.COUNT,
        f"In SuperBPE, the most words that one token may span. Default: {MOST_WORDS}.",
        "N",
        (2, 1000),
        "tokens up to {} words",
    ),
    "character_coverage": RecipeOption(
        "Character coverage",
        Form.FRACTION,
        "The commonest characters each get a slot, until they cover this fraction of the mix's "
        "characters.",
        "FRACTION",
        (LEAST_COVERAGE, 1.0),
        "character coverage {}",
        changes_tokens=True,
    ),
    "required_characters": RecipeOption(
        "Required characters",
        Form.SEVERAL,
        "Characters that get a slot even if the text lacks them. Give the name of a script, "
        '"emoji", or the characters themselves.',
        "TEXT",
        brief="{} required characters",
        changes_tokens=True,
    ),
}
