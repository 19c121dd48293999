"""A recipe as the command line gives it."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Option

from tokenizer_lab.cli.options import Shares, VocabSize, mix_in
from tokenizer_lab.errors import LabError
from tokenizer_lab.lab import Lab
from tokenizer_lab.reading import decoding, glossaries
from tokenizer_lab.recipe import ALGORITHMS
from tokenizer_lab.recipe.recipe import OPTIONS, SPECIAL_TOKENS, Recipe
from tokenizer_lab.recipe.roles import ROLES, parsed_roles
from tokenizer_lab.recipe.split_rules import OFFERED_RULES
from tokenizer_lab.training.superbpe import MOST_WORDS, SWITCH_PERCENT


def _file(help: str) -> object:
    return Option(metavar="FILE", help=help, exists=True, dir_okay=False)


@dataclass(frozen=True)
class RecipeOptions:
    algorithm: Annotated[str, Option(help=" | ".join(ALGORITHMS))] = "bpe"
    vocab_size: VocabSize = None
    mix: Shares = None
    like: Annotated[
        str | None,
        Option(
            metavar="TOKENIZER",
            help="Take this byte-level BPE's split rule, special tokens, chat template and so on.",
        ),
    ] = None
    split_rule: Annotated[
        str | None, Option(help=f"{' | '.join(OFFERED_RULES)}. gpt4 is Llama 3's too.")
    ] = None
    split_pattern: Annotated[
        str | None, Option(metavar="REGEX", help="Your own, in place of a split rule.")
    ] = None
    normalize: Annotated[
        str | None, Option(metavar="nfc", help="Compose letters and their marks first.")
    ] = None
    special_token: Annotated[
        list[str] | None,
        Option(help=f'Repeat it. Replaces {" ".join(SPECIAL_TOKENS)}; "" for none.'),
    ] = None
    role: Annotated[
        list[str] | None,
        Option(metavar="ROLE=TOKEN", help=f"{' | '.join(ROLES)}. Default: by well-known names."),
    ] = None
    add_bos: Annotated[bool, Option("--add-bos", help="Begin each text with bos.")] = False
    add_eos: Annotated[bool, Option("--add-eos", help="End each text with eos.")] = False
    reserve: Annotated[int, Option(metavar="N", help="Spare special tokens, for later.")] = 0
    chat_template: Annotated[Path | None, _file("A Jinja template for chats.")] = None
    max_length: Annotated[int | None, Option(metavar="N", help="The model's, in tokens.")] = None
    max_token_bytes: Annotated[int | None, Option(metavar="N", help="No token is longer.")] = None
    whole_characters: Annotated[
        bool, Option("--whole-characters", help="No token joins part of a character to another.")
    ] = False
    keep_whole: Annotated[Path | None, _file("Terms, one a line, to be single tokens.")] = None
    superwords_from: Annotated[
        int | None,
        Option(
            metavar="PERCENT",
            help=f"superbpe: merges cross spaces from here on. Default: {SWITCH_PERCENT}.",
        ),
    ] = None
    max_token_words: Annotated[
        int | None, Option(metavar="N", help=f"superbpe: words in a token. Default: {MOST_WORDS}.")
    ] = None
    character_coverage: Annotated[
        float | None,
        Option(metavar="FRACTION", help="Of the mix's characters, the part with slots: 0.9995."),
    ] = None
    required_characters: Annotated[
        list[str] | None,
        Option(metavar="TEXT", help='These get slots: a script, "emoji", or the characters.'),
    ] = None

    def recipe(self, lab: Lab) -> Recipe:
        given = {name: value for name, value in vars(self).items() if name in OPTIONS}
        given |= {"chat_template": self.chat_template and _template(self.chat_template)}
        given |= {"keep_whole": glossaries.read(self.keep_whole) if self.keep_whole else ()}
        given |= {"required_characters": self.required_characters or ()}
        recipe = Recipe(
            algorithm=self.algorithm.lower(),
            vocab_size=self.vocab_size,
            mix=mix_in(self.mix or [], "--mix"),
            split_rule=self.split_rule and self.split_rule.lower(),
            special_tokens=tuple(filter(None, self.special_token)) if self.special_token else None,
            roles=parsed_roles(self.role or []),
            **given,
        )
        return lab.resolver.recipe(recipe)


def _template(path: Path) -> str:
    """The chat template in a file: its whole text, or the one that a model's config holds."""
    text = decoding.read_text(path)
    with suppress(ValueError, KeyError, TypeError):
        text = json.loads(text)["chat_template"]
    if not isinstance(text, str) or not text.strip():
        raise LabError(f"{path.name} does not hold one chat template. Give a file with its Jinja.")
    return text
