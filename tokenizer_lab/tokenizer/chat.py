"""Messages -> the text that a chat model gets, by its template."""

import functools
import json
import re
import time
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

from tokenizer_lab import limits
from tokenizer_lab.errors import LabError
from tokenizer_lab.runtime import child

ROLES = ("system", "user", "assistant", "tool")
MOST_SECONDS = 5
MOST_CHARACTERS = 1_000_000
# Private-use characters, which mark where each message's content begins and ends.
_OPEN = "\U0010fff0"
_CLOSE = "\U0010fff1"
_ROLE = re.compile(rf"(?im)^({'|'.join(ROLES)}) *: ?")

# A template is a program from a stranger, so it runs in Jinja's sandbox, in a process of its own.
# These are the settings and the helpers that `transformers` gives it.
_RENDER = r"""
import datetime, json, re, sys, jinja2.sandbox
template, variables, chats = json.load(sys.stdin)
sandbox = jinja2.sandbox.ImmutableSandboxedEnvironment(
    trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
)
sandbox.filters["tojson"] = lambda value, ensure_ascii=False, **options: json.dumps(
    value, ensure_ascii=ensure_ascii, **options
)
sandbox.globals.update(raise_exception=sys.exit, strftime_now=datetime.datetime.now().strftime)
template = re.sub(r"(\{%[-+]?\s*)generation\b", r"\1if true", template)
template = sandbox.from_string(re.sub(r"(\{%[-+]?\s*)endgeneration\b", r"\1endif", template))
json.dump([template.render(messages=messages, **variables) for messages in chats], sys.stdout)
"""


class Message(NamedTuple):
    role: str
    content: str


class Prompt(NamedTuple):
    """What the model gets."""

    text: str
    typed: list[range] | None  # The messages' bytes in it. None if the template rewrites them.


def messages_in(typed: str) -> tuple[Message, ...]:
    """ "system: Be brief.\\nuser: Hi" -> two messages. Text before any role is the user's."""
    before, *parts = _ROLE.split(typed)
    pairs = [("user", before)] if before.strip() else []
    pairs += zip(parts[::2], parts[1::2], strict=True)
    return tuple(Message(role.lower(), content.strip("\n")) for role, content in pairs)


def prompt(template: str, roles: Mapping[str, str], messages: Sequence[Message]) -> Prompt:
    """The messages in the template. Unless the assistant spoke last, its turn is opened."""
    variables: dict[str, object] = {f"{role}_token": token for role, token in roles.items()}
    variables["add_generation_prompt"] = messages[-1].role != "assistant"
    plain = [message._asdict() for message in messages]
    marked = [each | {"content": _marked(each["content"])} for each in plain]
    text, with_marks = _render(json.dumps([template, variables, [plain, marked]]))
    parts = re.split(f"[{_OPEN}{_CLOSE}]", with_marks)
    if "".join(parts) != text or len(parts) % 2 == 0:
        return Prompt(text, None)
    edges = [0, *accumulate(len(part.encode()) for part in parts)]
    return Prompt(text, list(map(range, edges[1:-1:2], edges[2::2])))


def _marked(content: str) -> str:
    """The content between the two marks. Whitespace stays outside, as many templates trim it."""
    return re.sub(r"(?s)\S(?:.*\S)?", rf"{_OPEN}\g<0>{_CLOSE}", content)


@functools.lru_cache(maxsize=16)
def _render(request: str) -> list[str]:
    def watch(_: str) -> None:
        if time.monotonic() > deadline:
            raise LabError(f"The chat template did not end within {MOST_SECONDS} seconds.")

    deadline = time.monotonic() + MOST_SECONDS
    ending = child.run(_RENDER, request.encode(), watch, 512 * limits.MB)
    if ending.output is None:
        raise LabError(f"The chat template refuses these messages ({ending.reason[:200]}).")
    renderings: list[str] = json.loads(ending.output)
    if max(map(len, renderings)) > MOST_CHARACTERS:
        raise LabError(f"The chat template puts out over {MOST_CHARACTERS:,} characters.")
    return renderings
