"""What each special token is for."""

import re
from collections.abc import Sequence

from tokenizer_lab.errors import LabError

# Well-known names, without their brackets, case and separators.
_NAMES = {
    "bos": "s bos beginoftext startoftext beginofsentence",
    "eos": "/s eos endoftext endofsentence imend eotid endofturn",
    "pad": "pad padding",
    "unk": "unk unknown",
    "mask": "mask",
    "cls": "cls",
    "sep": "sep",
}
ROLES = tuple(_NAMES)
_ROLE_OF_NAME = {name: role for role, names in _NAMES.items() for name in names.split()}


def guessed_roles(special_tokens: Sequence[str]) -> dict[str, str]:
    """("[UNK]", "<|im_end|>") -> {"unk": "[UNK]", "eos": "<|im_end|>"}. The first listed wins."""
    roles: dict[str, str] = {}
    for token in special_tokens:
        name = re.sub(r"[<>\[\]|｜_▁-]", "", token.lower()).removesuffix("token")
        if role := _ROLE_OF_NAME.get(name):
            roles.setdefault(role, token)
    # BERT's two markers also begin and end its text.
    ends = {end: roles[role] for end, role in (("bos", "cls"), ("eos", "sep")) if role in roles}
    return ends | roles


def unknown_token(special_tokens: Sequence[str]) -> str | None:
    """The first token named like "<my_unk>", for an algorithm that needs an unknown token."""
    return next((t for t in special_tokens if re.search(r"(?i)(?<![a-z])unk", t)), None)


def parsed_roles(pairs: Sequence[str]) -> dict[str, str]:
    """["eos=</s>"] -> {"eos": "</s>"}."""
    roles: dict[str, str] = {}
    for pair in pairs:
        role, equals, token = (part.strip() for part in pair.partition("="))
        role = role.lower().removesuffix("_token")
        if not equals or role in roles:
            raise LabError(
                f'"{pair}" is not written as ROLE=TOKEN, or repeats a role. '
                "Give each role once, like eos=</s>."
            )
        roles[role] = token
    return roles
