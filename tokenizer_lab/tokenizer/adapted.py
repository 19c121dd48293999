"""A model's tokenizer as it is kept, extended or shrunk, and its files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from tokenizer_lab.tokenizer import export, readable
from tokenizer_lab.tokenizer.base import Tokenizer
from tokenizer_lab.tokenizer.caution import Caution
from tokenizer_lab.tokenizer.frozen import Frozen
from tokenizer_lab.tokenizer.hugging_face import JsonTokenizer
from tokenizer_lab.tokenizer.origin import STEP_FILES, Origin, Way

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
    def origin(self) -> Origin:
        return self.base.origin.then(self.way)

    @property
    def main_file(self) -> str:
        return "tokenizer.json" if isinstance(self.tokenizer, JsonTokenizer) else "tokenizer.model"

    def step_files(self) -> dict[Way, bytes]:
        """For the last steps from the origin, in order. A folder holds one of each kind."""
        files, earlier = self._own_step_file(), self.base.step_files
        for way in reversed(self.base.origin.ways):
            if way in files or way not in earlier:
                break
            files = {way: earlier[way]} | files
        return files

    def frozen(self) -> Frozen:
        """As the base of a further step."""
        config = self.base.config_for(self.tokenizer)
        return Frozen(self.base.name, self.tokenizer, config, self.origin, None, self.step_files())

    def files(self, readme: export.Files) -> export.Files:
        base, files = self.base, {self.main_file: self.tokenizer.file}
        files |= {STEP_FILES[way]: file for way, file in self.step_files().items()}
        if self.origin.ways:
            files[export.ORIGINAL] = self.origin.tokenizer.file
        known_by = {"sha256": base.tokenizer.digest, "vocab_size": base.tokenizer.vocab_size}
        facts = {_BASE_KEYS[self.way]: known_by, "origin": self.origin.written(), **self.facts}
        return export.described(files | readme, base.config_for(self.tokenizer), facts)

    def _own_step_file(self) -> dict[Way, bytes]:
        tokens = [
            {"id": index, "text": readable.spelled(self.tokenizer.pieces[index]), "old_ids": parts}
            for index, parts in self.new_tokens.items()
        ]
        content = {"tokens": tokens} if self.way is Way.EXTEND else {"old_ids": self.old_ids}
        return (
            {self.way: export.as_json({"version": 1, **content})} if self.way in STEP_FILES else {}
        )
