"""What `lab.toml` holds, and how it is read and written."""

import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, ClassVar

from tokenizer_lab import limits
from tokenizer_lab.candidates.resolve import Saved
from tokenizer_lab.decision.budget import Budget
from tokenizer_lab.decision.downstream import Downstream
from tokenizer_lab.decision.gates import DEFAULT_GATES, Gate
from tokenizer_lab.errors import LabError, first_line, unknown_name
from tokenizer_lab.probe.runs import ProbeSettings
from tokenizer_lab.reading import ready_corpora
from tokenizer_lab.reading.corpus_model import Corpus, check_name
from tokenizer_lab.recipe import Recipe, migrations
from tokenizer_lab.recipe.migrations import SETTINGS_VERSION
from tokenizer_lab.runtime import lazy
from tokenizer_lab.runtime.atomic import expanded
from tokenizer_lab.workspace import toml_editing

_BESIDE_A_RECIPE = ("model", "path", "trained_on")
_PATHS = ("path", "held_out", "glossary")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """All that `lab.toml` says. `saved` holds both its candidates and its references."""

    __pydantic_config__: ClassVar = {"extra": "forbid"}

    version: int = SETTINGS_VERSION
    # All, none, or those named. Unset: all, until there is another corpus.
    samples: bool | tuple[str, ...] | None = None
    baseline: str | None = None
    traffic: dict[str, float] = field(default_factory=dict)
    corpora: dict[str, Corpus] = field(default_factory=dict)
    saved: dict[str, Saved] = field(default_factory=dict)
    gates: tuple[Gate, ...] = DEFAULT_GATES
    budget: Budget = field(default_factory=Budget)
    probe: ProbeSettings = field(default_factory=ProbeSettings)
    downstream: tuple[Downstream, ...] = ()
    mix_total: str | int = "10 GB"  # The text that an export's mix.csv divides among the corpora.

    def __post_init__(self) -> None:
        for name in self.saved:
            check_name(name, "candidate or reference")
        if self.baseline is not None and self.baseline not in self.saved:
            raise unknown_name("candidate or reference", self.baseline, self.saved)
        total_bytes(self.mix_total)

    @property
    def recipes(self) -> dict[str, Recipe]:
        return {name: each.recipe for name, each in self.saved.items() if each.recipe}

    @property
    def has_due_tokenizers(self) -> bool:
        """Whether a migration has left tokenizers to store."""
        return any(each.trained_on is not None for each in self.saved.values())

    @property
    def mentioned(self) -> set[str]:
        """The names of corpora in the traffic, the gates, the recipes and the scores."""
        mixes = (each.mix for each in self.recipes.values() if not isinstance(each.mix, str))
        named = [gate.corpus for gate in self.gates] + [each.corpus for each in self.downstream]
        return set(self.traffic).union(filter(None, named), *mixes)

    @property
    def shows_samples(self) -> bool:
        return not self.corpora if self.samples is None else bool(self.samples)

    def all_corpora(self) -> list[Corpus]:
        """The user's own corpora, and the samples that none of them replaces."""
        taken = {each.casefold() for c in self.corpora.values() for each in (c.name, c.id)}
        samples = ready_corpora.samples() if self.shows_samples else []
        if isinstance(self.samples, tuple):
            samples = [corpus for corpus in samples if corpus.name in self.samples]
        return [*self.corpora.values(), *(c for c in samples if c.name.casefold() not in taken)]


def total_bytes(total: str | int) -> int:
    if size := limits.size_in_bytes(total):
        return size
    raise LabError(f'"{total}" can\'t be the total for mix.csv. Write it like "10 GB".')


@lru_cache(maxsize=8)
def upgraded(text: str) -> str:
    """The same file in today's version, with its comments."""
    with suppress(LabError):  # `parse` reports that.
        old = _plain_values(text)
        if (new := migrations.settings(old, [c.name for c in ready_corpora.samples()])) != old:
            return toml_editing.edited(text, old, new)
    return text


def parse(text: str, root: Path) -> Settings:
    try:
        plain = _plain_values(text)
        _check_version(plain.get("version"))
        if isinstance(corpora := plain.get("corpora"), dict):
            plain["corpora"] = {
                name: {"id": name, **entry, "name": name} if isinstance(entry, dict) else entry
                for name, entry in corpora.items()
            }
        plain["saved"] = _saved(plain)
        settings: Settings = _validator().validate_python(plain)
    except lazy.pydantic.ValidationError as error:
        first = error.errors()[0]
        key = ".".join(str(part) for part in first["loc"] if "[" not in str(part))
        key = re.sub(r"^saved\.(.+?)\.recipe\b", r"candidates.\1", key)
        key = re.sub(r"^saved\.", "references.", key)
        unknown = first["type"] in ("unexpected_keyword_argument", "extra_forbidden")
        problem = (
            f'"{key}" is not a known key. Check its spelling.'
            if unknown
            else f'"{key}": {first["msg"]}.'
        )
    except LabError as error:
        problem = str(error)
    else:
        return replace(
            settings,
            corpora={name: _rooted(corpus, root) for name, corpus in settings.corpora.items()},
            saved={name: _rooted(each, root) for name, each in settings.saved.items()},
        )
    raise LabError(
        f"{root / 'lab.toml'} was left as it is, because {problem[0].lower()}{problem[1:]}"
    )


def rewritten(text: str, old: Settings, new: Settings, root: Path) -> str:
    """`text` with only what changed rewritten, so people's comments and order survive."""
    return toml_editing.edited(text, _plain(old, root), _plain(new, root))


def _plain_values(text: str) -> dict[str, Any]:
    try:
        plain = tomllib.loads(text)
        repr(plain)  # A number in hexadecimal is read at any length, but can't be written.
    except tomllib.TOMLDecodeError as error:
        raise LabError(f"it is not valid TOML ({first_line(error)}). Mend that line.") from None
    except ValueError:
        raise LabError("one of its numbers has thousands of digits. Shorten that number.") from None
    except RecursionError:
        raise LabError("it has hundreds of brackets inside each other. Remove them.") from None
    return plain


@cache
def _validator() -> Any:
    return lazy.pydantic.TypeAdapter(Settings)


def _check_version(version: object) -> None:
    if type(version) is not int or version < 1:
        raise LabError(
            f"it states no valid version. Put version = {SETTINGS_VERSION} on its first line."
        )
    if version > SETTINGS_VERSION:
        raise LabError(f"it has version {version}, from a newer Tokenizer Lab. Upgrade to open it.")


def _saved(plain: dict[str, Any]) -> dict[str, Any]:
    """Takes the candidates and the references out of `plain`, as the entries of one table."""
    candidates = plain.pop("candidates", {})
    references = plain.pop("references", {})
    tables = [candidates, references]
    if "saved" in plain or not all(
        isinstance(each, dict) and all(isinstance(entry, dict) for entry in each.values())
        for each in tables
    ):
        raise LabError("a candidate or reference is not a table. Write it like [candidates.NAME].")
    if both := candidates.keys() & references.keys():
        raise LabError(f'"{min(both)}" names both a candidate and a reference. Rename one.')
    return {
        name: {key: entry.pop(key) for key in _BESIDE_A_RECIPE if key in entry} | {"recipe": entry}
        for name, entry in candidates.items()
    } | references


def _rooted(entry: Any, root: Path) -> Any:
    """The corpus or saved tokenizer with its relative paths taken from the workspace's root."""
    if added := getattr(entry, "added", ()):
        entry = replace(entry, added=tuple(_rooted(text, root) for text in added))
    paths = {key: getattr(entry, key, None) for key in _PATHS}
    return replace(entry, **{key: root / expanded(path) for key, path in paths.items() if path})


def _plain(settings: Settings, root: Path) -> dict[str, Any]:
    def plain(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {key: plain(item) for key, item in value.items() if item is not None}
        if isinstance(value, tuple):
            return [plain(item) for item in value]
        if isinstance(value, Path):
            return (value.relative_to(root) if value.is_relative_to(root) else value).as_posix()
        return value

    tables: dict[str, Any] = {"candidates": {}, "references": {}}
    for name, entry in settings.saved.items():
        written = (entry.recipe.as_dict() if entry.recipe else {}) | vars(entry) | {"recipe": None}
        tables["candidates" if entry.recipe else "references"][name] = written
    result: dict[str, Any] = plain(asdict(settings) | tables | {"saved": None})
    for name, corpus in result["corpora"].items():
        defaults = {"name": name, "id": name, "enabled": True, "added": [], "as_is": False}
        for key, default in defaults.items():
            if corpus[key] == default:
                del corpus[key]
    return result
