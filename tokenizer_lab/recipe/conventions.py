"""All of a tokenizer but its learned tokens: what a training run expects of it."""

import functools
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace

from tokenizer_lab.errors import LabError, first_line, unknown_name
from tokenizer_lab.recipe.roles import ROLES
from tokenizer_lab.recipe.split_rules import DEFAULT_RULE, SPLIT_RULES
from tokenizer_lab.runtime import lazy

# The texts in `single` and `pair`.
FIRST = "$A"
SECOND = "$B"
FLAGS = ("single_word", "lstrip", "rstrip", "normalized")


@dataclass(frozen=True, kw_only=True)
class Conventions:
    source: str | None = None  # The tokenizer that they were taken from.
    split_rule: str = DEFAULT_RULE
    split_patterns: tuple[str, ...] = ()  # In place of the rule. Each cuts what the last one left.
    normalize: str | None = None
    special_tokens: tuple[str, ...] = ()
    added_tokens: tuple[str, ...] = ()  # Not special: these are found in plain text too.
    # For each of `FLAGS`, the tokens that have it.
    flags: Mapping[str, tuple[str, ...]] = field(default_factory=dict, hash=False)
    roles: Mapping[str, str] = field(default_factory=dict, hash=False)
    # What stands around one text and around two, each piece with its type id.
    single: tuple[str, ...] = (f"{FIRST}:0",)
    pair: tuple[str, ...] = (f"{FIRST}:0", f"{SECOND}:1")
    trim_offsets: bool = False
    chat_templates: Mapping[str, str] = field(default_factory=dict, hash=False)  # By name.
    max_length: int | None = None
    padding_side: str | None = None
    truncation_side: str | None = None

    def __post_init__(self) -> None:
        for each in fields(self):  # From JSON, which has lists and keeps any order.
            object.__setattr__(self, each.name, canonical(getattr(self, each.name)))
        if self.split_rule not in SPLIT_RULES:
            raise unknown_name("split rule", self.split_rule, SPLIT_RULES)
        if self.normalize not in (None, "nfc"):
            raise unknown_name("normaliser", str(self.normalize), ["nfc"])
        for role in self.roles.keys() - ROLES:
            raise unknown_name("role", role, ROLES)
        if len(known := set(self.fixed_tokens)) < len(self.fixed_tokens) or "" in known:
            raise LabError("A special token is empty or listed twice. List each once.")
        for token in (*self.roles.values(), *self.around):
            if token not in known:
                raise LabError(
                    f'"{token}" is given a role, but is not among the special tokens. '
                    "Add it to the special tokens, or check its spelling."
                )
        for template in self.chat_templates.values():
            _check_template(template)

    @property
    def fixed_tokens(self) -> tuple[str, ...]:
        """The special tokens, then the added ones. They take the first ids, in this order."""
        return self.special_tokens + self.added_tokens

    @property
    def unusual_tokens(self) -> set[str]:
        """The fixed tokens that are not found, or not decoded, by their spelling alone."""
        swallowing = (self.flags.get(flag, ()) for flag in ("single_word", "lstrip", "rstrip"))
        return {token for token in self.fixed_tokens if not token.isascii()}.union(*swallowing)

    @property
    def patterns(self) -> tuple[str, ...]:
        return self.split_patterns or (SPLIT_RULES[self.split_rule].pattern,)

    @property
    def around(self) -> list[str]:
        """The tokens that encoding adds."""
        pieces = dict.fromkeys(token for token, _ in with_type_ids(self.single + self.pair))
        return [token for token in pieces if token not in (FIRST, SECOND)]

    def split_by(self, *patterns: str) -> "Conventions":
        """A copy that splits by these patterns, or by the rule they spell, which is faster."""
        for name, rule in SPLIT_RULES.items():
            if patterns in ((rule.pattern,), rule.in_stages):
                return replace(self, split_rule=name, split_patterns=())
        return replace(self, split_rule=DEFAULT_RULE, split_patterns=patterns)

    def adding(self, role: str) -> "Conventions":
        """A copy that puts the "bos" token before each text, or the "eos" token after it."""
        if not (token := self.roles.get(role)):
            raise LabError(
                f"No special token has the role {role}, so none can be added to each text. "
                f"Give a special token that role, as in {role}=<token>."
            )
        step = 1 if role == "bos" else -1

        def added(pieces: tuple[str, ...]) -> tuple[str, ...]:
            result: list[tuple[str, int]] = []
            for piece, kind in with_type_ids(pieces)[::step]:
                if piece in (FIRST, SECOND):
                    result.append((token, kind))
                result.append((piece, kind))
            return tuple(f"{piece}:{kind}" for piece, kind in result[::step])

        if token in [piece for piece, _ in with_type_ids(self.single)][::step][:1]:
            return self
        return replace(self, single=added(self.single), pair=added(self.pair))


def with_type_ids(pieces: tuple[str, ...]) -> list[tuple[str, int]]:
    """("<s>:0", "$B:1") -> [("<s>", 0), ("$B", 1)]."""
    matches = [re.fullmatch(r"(.+):(\d)", piece, re.DOTALL) for piece in pieces]
    if not all(matches):
        raise LabError(
            'Each entry of "single" and "pair" must end in a type id, like "<s>:0" or "$A:0".'
        )
    return [(each[1], int(each[2])) for each in matches if each]


def canonical(value: object) -> object:
    """The value with lists as tuples and mappings sorted, so that equal values have one `repr`."""
    if isinstance(value, Mapping):
        return {key: canonical(value[key]) for key in sorted(value)}
    return tuple(value) if isinstance(value, list) else value


@functools.lru_cache(maxsize=32)
def _check_template(template: str) -> None:
    """The template is only parsed, since running it could take for ever."""
    if "{{" not in template:
        raise LabError(
            "The chat template has no {{ … }}, so it would never print a chat's messages. "
            "Give the Jinja text of a chat template."
        )
    parsed_template(template)


def parsed_template(template: str) -> "lazy.jinja2.nodes.Template":
    # `transformers` adds this one tag.
    plain = re.sub(r"\{%[-+]?\s*(end)?generation\s*[-+]?%\}", "", template)
    try:
        return lazy.jinja2.Environment(extensions=["jinja2.ext.loopcontrols"]).parse(plain)
    except (lazy.jinja2.TemplateSyntaxError, RecursionError) as error:
        raise LabError(
            f"The chat template is not valid Jinja, at line {getattr(error, 'lineno', 1)} "
            f"({first_line(error)}). Mend that line."
        ) from None
