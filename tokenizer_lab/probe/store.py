"""The probe's runs take minutes, so they are kept outside the cache, and outlive an upgrade."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from tokenizer_lab.runtime.atomic import replacing

VERSION = 1


@dataclass(frozen=True)
class Run:
    """One model. Bits, tokens and bytes are of each corpus's held-out text."""

    bits: dict[str, float]
    tokens: dict[str, int]
    bytes: dict[str, int]
    milliseconds_per_token: float
    device: str


@dataclass(frozen=True)
class RunStore:
    """A JSON file for each run, named after the hash of what it was run on."""

    folder: Path | None = None
    writable: bool = True

    @property
    def stamp(self) -> tuple[str, ...]:
        """Changes when a run is added or deleted."""
        return (
            tuple(sorted(path.name for path in self.folder.glob("*.json"))) if self.folder else ()
        )

    def find(self, inputs: Mapping[str, object]) -> Run | None:
        if self.folder:
            with suppress(OSError, ValueError, KeyError, TypeError):  # Then it is run again.
                stored = json.loads((self.folder / _name(inputs)).read_bytes())
                return Run(**stored["run"]) if stored["version"] == VERSION else None
        return None

    def put(self, inputs: Mapping[str, object], run: Run) -> None:
        if self.folder and self.writable:
            stored = {"version": VERSION, "inputs": inputs, "run": asdict(run)}
            with suppress(OSError), replacing(self.folder / _name(inputs)) as file:
                file.write(json.dumps(stored, indent=2).encode())


def _name(inputs: Mapping[str, object]) -> str:
    return f"{hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()[:32]}.json"
