"""Keeps the probe's runs outside the cache, since they take minutes and must outlive an upgrade."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from tokenizer_lab.errors import LabError
from tokenizer_lab.runtime.atomic import replacing

VERSION = 1
Inputs = Mapping[str, Any]  # What a run was made on. Its "corpora" are hashes, by name.


@dataclass(frozen=True)
class Run:
    """One trained model's results. Bits, tokens and bytes are of each corpus's held-out text."""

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
        """The names of the stored files, which change when a run is added or deleted."""
        paths = self.folder.glob("*.json") if self.folder else ()
        return tuple(sorted(path.name for path in paths))

    def find(self, inputs: Inputs) -> Run | None:
        """The run on the same tokenizer and text, whatever the corpora were called then."""
        for stored_inputs, run in self._stored():
            with suppress(KeyError, TypeError, AttributeError):  # Skips a damaged run.
                if _without_corpus_names(stored_inputs) == _without_corpus_names(inputs):
                    names_now = _names_in_text_order(inputs)
                    names_then = _names_in_text_order(stored_inputs)
                    stored_name = dict(zip(names_now, names_then, strict=True))
                    return replace(
                        run,
                        bits={name: run.bits[stored_name[name]] for name in inputs["corpora"]},
                        tokens={name: run.tokens[stored_name[name]] for name in inputs["corpora"]},
                        bytes={name: run.bytes[stored_name[name]] for name in inputs["corpora"]},
                    )
        return None

    def steps_and_seeds(self, digest: str) -> set[tuple[int, int]]:
        """The steps and the seed of each stored run on the tokenizer with this digest."""
        matching = (inputs for inputs, _ in self._stored() if inputs.get("tokenizer") == digest)
        return {(inputs["steps"], inputs["seed"]) for inputs in matching}

    def put(self, inputs: Inputs, run: Run) -> None:
        if self.folder and self.writable:
            stored = {"version": VERSION, "inputs": inputs, "run": asdict(run)}
            digest = hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()
            try:
                with replacing(self.folder / f"{digest[:32]}.json") as file:
                    file.write(json.dumps(stored, indent=2).encode())
            except OSError as error:
                raise LabError(
                    f"The probe's run can't be kept in {self.folder} ({error.strerror}). Free some "
                    "space or check the folder's permissions, then run it again."
                ) from error

    def _stored(self) -> Iterator[tuple[Inputs, Run]]:
        for path in sorted(self.folder.glob("*.json")) if self.folder else ():
            with suppress(OSError, ValueError, KeyError, TypeError):  # Skips a damaged run.
                stored = json.loads(path.read_bytes())
                if stored["version"] == VERSION:
                    yield dict(stored["inputs"]), Run(**stored["run"])


def _names_in_text_order(inputs: Inputs) -> list[str]:
    return sorted(inputs["corpora"], key=lambda name: repr(inputs["corpora"][name]))


def _without_corpus_names(inputs: Inputs) -> Inputs:
    return {**inputs, "corpora": [inputs["corpora"][name] for name in _names_in_text_order(inputs)]}
