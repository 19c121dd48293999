"""What a tokenizer makes of something typed: a text, a list of ids, or a chat."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tokenizer_lab.analysis.cautions import about_special_tokens
from tokenizer_lab.candidates import Candidate
from tokenizer_lab.errors import LabError
from tokenizer_lab.tokenizer import Caution, JsonTokenizer, Tokenizer, chat, readable
from tokenizer_lab.tokenizer.backends.sentence_piece import SentencePieceTokenizer
from tokenizer_lab.tokenizer.loading import stored_config
from tokenizer_lab.tokenizer.readable import Group, Token


class Split(NamedTuple):
    groups: list[Group]
    of_template: Sequence[bool] | None = None  # Whether a chat's template wrote each group.
    decoded: str | None = None  # The decoded text, if ids were typed.

    @property
    def ids(self) -> list[int]:
        return [token.id for group in self.groups for token in group.tokens]


@dataclass(frozen=True)
class Inspected:
    """A tokenizer that is trained and loaded, so that it can answer each keystroke at once."""

    tokenizer: Tokenizer
    template: str | None
    roles: dict[str, str]
    for_chat: Tokenizer  # `sentencepiece` would cut the template's special tokens like text.
    cautions: list[Caution]

    @classmethod
    def of(cls, candidate: Candidate) -> "Inspected":
        tokenizer = candidate.tokenizer
        config = candidate.config
        readable.split(tokenizer, " ")  # This loads it.
        templates = stored_config.chat_templates(config)
        template = templates.get("default") or next(iter(templates.values()), None)
        for_chat = tokenizer
        if template and isinstance(tokenizer, SentencePieceTokenizer):
            file = candidate.formats.get("tokenizer.json")
            for_chat = JsonTokenizer(file) if file else tokenizer
        roles = stored_config.roles(config, tokenizer.special_tokens)
        return cls(tokenizer, template, roles, for_chat, about_special_tokens(candidate))

    def text(self, typed: str) -> Split:
        return Split(readable.grouped(self.tokenizer, typed))

    def ids(self, typed: str) -> Split:
        """The tokens with these ids, which need not be those that their text would get."""
        pieces = self.tokenizer.pieces
        ids = ids_in(typed)
        if missing := [index for index in ids if index >= len(pieces) or not pieces[index]]:
            is_past_the_end = missing[0] >= len(pieces)
            why = f"Its ids go up to {len(pieces) - 1}" if is_past_the_end else "That id is unused"
            raise LabError(f"This tokenizer has no token {missing[0]}. {why}.")
        tokens = []
        start = 0
        for index in ids:
            end = start + len(pieces[index])
            tokens.append(Token(index, readable.spelled(pieces[index]), start, end, False))
            start = end
        # A byte that completes no character shows as "?", so that the spans stay as they are.
        text = b"".join(pieces[index] for index in ids).decode("utf-8", "surrogateescape")
        return Split(readable.groups(text, tokens), decoded=self.tokenizer.decode(ids))

    def chat(self, typed: str) -> Split:
        if not self.template:
            raise LabError("This tokenizer has no chat template.")
        if not (messages := chat.messages_in(typed)):
            return Split([], [])
        prompt = chat.prompt(self.template, self.roles, messages)
        groups = readable.grouped(self.for_chat, prompt.text)
        if prompt.typed is None:
            return Split(groups)
        starts = [0, *(group.end for group in groups)]
        of_template = [
            not any(start < part.stop and part.start < group.end for part in prompt.typed)
            for start, group in zip(starts, groups, strict=False)
        ]
        return Split(groups, of_template)


def ids_in(typed: str) -> list[int]:
    """ "[1, 2]", "1 2" and "tensor([[1, 2]])" -> [1, 2]."""
    listed = re.findall(r"\[([^\[\]]*)\]", typed) or [typed]
    words = re.findall(r"[^\s,;()]+", " ".join(listed))
    if wrong := [word for word in words if not re.fullmatch("[0-9]{1,9}", word)]:
        raise LabError(f"“{wrong[0][:20]}” is not an id. Give whole numbers, such as [15, 402].")
    return list(map(int, words))
