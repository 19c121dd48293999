"""GPT-2's way to write any byte as a printable character, which `tokenizer.json` uses."""

_PRINTABLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
_OTHERS = [byte for byte in range(256) if byte not in _PRINTABLE]

# In the order of their characters, which is the order of ids in `tokenizers`.
BYTES = _PRINTABLE + _OTHERS
CHARACTERS = [*map(chr, _PRINTABLE), *(chr(256 + index) for index in range(len(_OTHERS)))]
_TO_LATIN_1 = dict(zip(map(ord, CHARACTERS), BYTES, strict=True))
_FROM_LATIN_1 = dict(zip(BYTES, CHARACTERS, strict=True))


def from_bytes(piece: bytes) -> str:
    return piece.decode("latin-1").translate(_FROM_LATIN_1)


def to_bytes(token: str) -> bytes:
    """ "Ġthe" -> b" the"."""
    return token.translate(_TO_LATIN_1).encode("latin-1", "replace")
