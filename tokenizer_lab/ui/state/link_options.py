"""A recipe's options as one value in a link.

They are compressed, since a chat template or a list of terms is long. If they are still too long
for an address, the link holds only their hash, which is looked up in the workspace.
"""

import base64
import hashlib
import json
import zlib
from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import Any

from tokenizer_lab import limits
from tokenizer_lab.errors import LabError
from tokenizer_lab.recipe import OPTIONS

BY_HASH = "~"
Lookup = Callable[[str], str | None]  # From what a link holds to the options' JSON.


def as_json(options: Mapping[str, Any]) -> str:
    return json.dumps(options, sort_keys=True, ensure_ascii=False, default=asdict)


def compressed(data: bytes) -> str:
    """Bytes as a link's value. Compressing adds a checksum, which shows a link that was cut."""
    return base64.urlsafe_b64encode(zlib.compress(data)).decode().rstrip("=")


def packed(options: Mapping[str, Any], most_characters: int) -> str:
    whole = compressed(as_json(options).encode())
    return whole if len(whole) <= most_characters else hashed(options)


def hashed(options: Mapping[str, Any]) -> str:
    return BY_HASH + hashlib.sha256(as_json(options).encode()).hexdigest()


def unpacked(value: str, look_up: Lookup) -> dict[str, Any]:
    """The options that a link's value holds, as plain values that still have to be checked."""
    try:
        text: str | bytes | None
        if value.startswith(BY_HASH):
            text = look_up(value)
        else:
            data = base64.urlsafe_b64decode(value + "==")
            text = zlib.decompressobj().decompress(data, limits.MB)
        if text is None:
            raise LabError(
                "The options were too long for a link, and this workspace no longer knows them. "
                "Next time, save the recipe as a candidate, so that its links keep working."
            )
        options = dict(json.loads(text))
        as_json(options).encode()  # JSON can spell half a character, which no text may hold.
    except (ValueError, TypeError, RecursionError, zlib.error):
        raise LabError("The options are cut short or damaged. Copy the whole link.") from None
    # A name in `like` could be a path on the server, so a link must hold the conventions in full.
    if options.keys() - OPTIONS or isinstance(options.get("like"), str):
        raise LabError(
            "One of the options is unknown, or is not allowed in a link. Set the options under "
            "More options instead."
        )
    return options
