"""A model's tokenizer as it is kept, extended or shrunk, and its files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tokenizer_lab.caution import Caution
from tokenizer_lab.tokenizer import export, readable
from tokenizer_lab.tokenizer.base import Tokenizer
from tokenizer_lab.tokenizer.frozen import Frozen
from tokenizer_lab.tokenizer.hugging_face import JsonTokenizer
from tokenizer_lab.tokenizer.origin import Way

_STEP_FILES = {Way.EXTEND: export.NEW_TOKENS, Way.SHRINK: export.ID_MAP}
_BASE_KEYS = {Way.KEEP: "keeps", Way.EXTEND: "extends", Way.SHRINK: "prunes"}  # In the manifest.


@dataclass(frozen=True)
class Adapted:
    way: Way
    base: Frozen
    tokenizer: Tokenizer
    new_tokens: Mapping[int, Sequence[int]] = field(default_factory=dict)  # With their old ids.
    old_ids: Sequence[int] = ()  # Of each id that is left after shrinking.
    facts: Mapping[str, Any] = field(default_factory=dict)  # How it was made.
    cautions: Sequence[Caution] = ()

    @classmethod
    def kept(cls, base: Frozen) -> "Adapted":
        return cls(Way.KEEP, base, base.tokenizer)

    @property
    def steps(self) -> tuple[Way, ...]:
        """The last steps from the origin, as far back as its files describe them. A folder holds
        one file for each kind of step."""
        steps = [self.way] if self.way in _STEP_FILES else []
        for way in reversed(self.base.origin.ways):
            if way in steps or not self._earlier_file(way).is_file():
                break
            steps.insert(0, way)
        return tuple(steps)

    def files(self, readme: export.Files) -> export.Files:
        base, pieces = self.base, self.tokenizer.pieces
        is_json = isinstance(self.tokenizer, JsonTokenizer)
        files = {"tokenizer.json" if is_json else "tokenizer.model": self.tokenizer.file}
        if self.way is Way.EXTEND:
            tokens = [
                {"id": index, "text": readable.spelled(pieces[index]), "old_ids": parts}
                for index, parts in self.new_tokens.items()
            ]
            files[export.NEW_TOKENS] = export.as_json({"version": 1, "tokens": tokens})
        if self.way is Way.SHRINK:
            files[export.ID_MAP] = export.as_json({"version": 1, "old_ids": self.old_ids})
        for way in set(self.steps) - {self.way}:
            files[_STEP_FILES[way]] = self._earlier_file(way).read_bytes()
        if (origin := base.origin.then(self.way)).ways:
            files[export.ORIGINAL] = origin.tokenizer.file
        known_by = {"sha256": base.tokenizer.digest, "vocab_size": base.tokenizer.vocab_size}
        facts = {_BASE_KEYS[self.way]: known_by, "origin": origin.written(), **self.facts}
        return export.described(files | readme, base.config_for(self.tokenizer), facts)

    def _earlier_file(self, way: Way) -> Path:
        assert self.base.folder, "Only a folder records an origin."
        return self.base.folder / _STEP_FILES[way]
