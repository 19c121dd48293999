"""A recipe as the command line gives it."""

import json
from contextlib import suppress
from dataclasses import dataclass, field, make_dataclass
from itertools import starmap
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from tokenizer_lab.cli.options import Shares, VocabSize, mix_in
from tokenizer_lab.errors import LabError
from tokenizer_lab.lab import Lab
from tokenizer_lab.reading import decoding, glossaries
from tokenizer_lab.recipe import ALGORITHMS
from tokenizer_lab.recipe.option_table import (
    OPTION_TABLE,
    Form,
    RecipeOption,
)
from tokenizer_lab.recipe.recipe import OPTIONS, SPECIAL_TOKENS, Recipe
from tokenizer_lab.recipe.roles import parsed_roles
from tokenizer_lab.recipe.split_rules import OFFERED_RULES

_TYPES: dict[Form, Any] = {
    Form.SWITCH: bool,
    Form.COUNT: int | None,
    Form.FRACTION: float | None,
    Form.TEXT: str | None,
    Form.FILE: Path | None,
    Form.SEVERAL: list[str] | None,
}


def _as_field(name: str, option: RecipeOption) -> tuple[str, Any, Any]:
    """A row of the table as a field that Typer makes a flag of."""
    name = "role" if name == "roles" else name  # The flag is repeated, once for each role.
    is_file = option.form is Form.FILE
    flag = Option(
        f"--{name.replace('_', '-')}",
        metavar=option.metavar,
        help=option.meaning,
        exists=is_file,
        dir_okay=False,
    )
    default = False if option.form is Form.SWITCH else None
    return name, Annotated[_TYPES[option.form], flag], field(default=default)


_Flags: Any = make_dataclass("_Flags", starmap(_as_field, OPTION_TABLE.items()), frozen=True)


@dataclass(frozen=True)
class _Basics:
    algorithm: Annotated[str, Option(help=" | ".join(ALGORITHMS))] = "bpe"
    vocab_size: VocabSize = None
    mix: Shares = None
    split_rule: Annotated[
        str | None, Option(help=f"{' | '.join(OFFERED_RULES)}. Llama 3 also uses the gpt4 rule.")
    ] = None
    special_token: Annotated[
        list[str] | None,
        Option(
            help="A special token. Repeat it for more. Your tokens replace the default, "
            f'{" ".join(SPECIAL_TOKENS)}. Give "" for none.'
        ),
    ] = None


@dataclass(frozen=True)
class RecipeOptions(_Flags, _Basics):  # type: ignore[misc]
    """The basics of a recipe, and a flag for each row of the table of options."""

    def recipe(self, lab: Lab) -> Recipe:
        options = {
            n: value for n, value in vars(self).items() if n in OPTIONS and value is not None
        }
        if self.chat_template:
            options["chat_template"] = _template(self.chat_template)
        if self.keep_whole:
            options["keep_whole"] = glossaries.read(self.keep_whole)
        recipe = Recipe(
            algorithm=self.algorithm.lower(),
            vocab_size=self.vocab_size,
            mix=mix_in(self.mix or [], "--mix"),
            split_rule=self.split_rule and self.split_rule.lower(),
            special_tokens=tuple(filter(None, self.special_token)) if self.special_token else None,
            roles=parsed_roles(self.role or []),
            **options,
        )
        return lab.resolver.recipe(recipe)


def _template(path: Path) -> str:
    """The chat template in a file: its whole text, or the one that a model's config holds."""
    text = decoding.read_text(path)
    with suppress(ValueError, KeyError, TypeError):
        text = json.loads(text)["chat_template"]
    if not isinstance(text, str) or not text.strip():
        raise LabError(
            f"{path.name} does not hold one chat template. Give a file with the template's Jinja."
        )
    return text
