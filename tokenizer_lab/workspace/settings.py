"""What `lab.toml` holds, and how it is read and written."""

import tomllib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

from tokenizer_lab.decision.budget import Budget
from tokenizer_lab.decision.downstream import Downstream
from tokenizer_lab.decision.gates import DEFAULT_GATES, Gate
from tokenizer_lab.errors import LabError, first_line, unknown_name
from tokenizer_lab.probe.runs import ProbeSettings
from tokenizer_lab.reading import catalogue
from tokenizer_lab.reading.model import Corpus, check_name
from tokenizer_lab.recipe.algorithms import ALGORITHMS
from tokenizer_lab.recipe.recipe import Recipe
from tokenizer_lab.recipe.roles import unknown_token
from tokenizer_lab.runtime import lazy
from tokenizer_lab.tokenizer import loading
from tokenizer_lab.tokenizer.base import Tokenizer
from tokenizer_lab.workspace import toml_editing

VERSION = 1
_PATHS = ("path", "held_out", "glossary")


@dataclass(frozen=True)
class Reference:
    """Someone else's tokenizer: a model id on the Hugging Face Hub, or a file or folder."""

    model: str | None = None
    path: Path | None = None

    def __post_init__(self) -> None:
        if (self.model is None) == (self.path is None):
            raise LabError("A reference needs either a model or a path.")

    def find(self, *, download: bool = True) -> loading.Found:
        if self.path:
            return loading.find(self.path)
        return loading.on_hub(str(self.model), download=download)

    def load(self, *, download: bool = True) -> Tokenizer:
        return self.find(download=download).load()


@dataclass(frozen=True, kw_only=True)
class Settings:
    __pydantic_config__: ClassVar = {"extra": "forbid"}

    version: int = VERSION
    samples: bool | None = None  # Unset: the samples are on until there is another corpus.
    baseline: str | None = None
    traffic: dict[str, float] = field(default_factory=dict)
    corpora: dict[str, Corpus] = field(default_factory=dict)
    candidates: dict[str, Recipe] = field(default_factory=dict)
    references: dict[str, Reference] = field(default_factory=dict)
    gates: tuple[Gate, ...] = DEFAULT_GATES
    budget: Budget = field(default_factory=Budget)
    probe: ProbeSettings = field(default_factory=ProbeSettings)
    downstream: tuple[Downstream, ...] = ()
    removed: tuple[str, ...] = ()  # Corpora that are gone, but that gates or traffic still name.
    trained_on: dict[str, dict[str, str]] = field(default_factory=dict)  # By candidate and corpus.

    def __post_init__(self) -> None:
        for name in self.tokenizer_names:
            check_name(name, "candidate or reference")
        if both := self.candidates.keys() & self.references.keys():
            raise LabError(f'"{min(both)}" names both a candidate and a reference. Rename one.')
        if self.baseline is not None and self.baseline not in self.tokenizer_names:
            raise unknown_name("candidate or reference", self.baseline, self.tokenizer_names)

    @property
    def tokenizer_names(self) -> list[str]:
        return [*self.candidates, *self.references]

    @property
    def shows_samples(self) -> bool:
        return not self.corpora if self.samples is None else self.samples

    def all_corpora(self) -> list[Corpus]:
        """A corpus of the user's own hides the sample of the same name."""
        taken = {name.casefold() for name in self.corpora}
        samples = catalogue.samples() if self.shows_samples else []
        return [*self.corpora.values(), *(c for c in samples if c.name.casefold() not in taken)]


def parse(text: str, root: Path) -> Settings:
    try:
        plain = tomllib.loads(text)
        _check_version(plain.get("version"))
        if isinstance(corpora := plain.get("corpora"), dict):
            plain["corpora"] = {
                name: {**entry, "name": name} if isinstance(entry, dict) else entry
                for name, entry in corpora.items()
            }
        if isinstance(candidates := plain.get("candidates"), dict):
            plain["candidates"] = {name: _upgraded(entry) for name, entry in candidates.items()}
        settings: Settings = _validator().validate_python(plain)
    except tomllib.TOMLDecodeError as error:
        problem = f"it is not valid TOML ({first_line(error)}). Mend that line."
    except lazy.pydantic.ValidationError as error:
        first = error.errors()[0]
        key = ".".join(str(part) for part in first["loc"] if "[" not in str(part))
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
            references={name: _rooted(each, root) for name, each in settings.references.items()},
        )
    raise LabError(
        f"{root / 'lab.toml'} was left as it is, because {problem[0].lower()}{problem[1:]}"
    )


def rewritten(text: str, old: Settings, new: Settings, root: Path) -> str:
    """`text` with only what changed rewritten, so people's comments and order survive."""
    return toml_editing.edited(text, _plain(old, root), _plain(new, root))


@cache
def _validator() -> Any:
    return lazy.pydantic.TypeAdapter(Settings)


def _check_version(version: object) -> None:
    if type(version) is not int or version < 1:
        raise LabError(f"it states no valid version. Put version = {VERSION} on its first line.")
    if version > VERSION:
        raise LabError(f"it has version {version}, from a newer Tokenizer Lab. Upgrade to open it.")


def _upgraded(candidate: Any) -> Any:
    """A stored recipe may rely on an unknown token whose name merely holds "unk"."""
    match candidate:
        case {"algorithm": str(name), "special_tokens": list(tokens)} if "roles" not in candidate:
            named = [token for token in tokens if isinstance(token, str) and "unk" in token.lower()]
            is_needed = name in ALGORITHMS and ALGORITHMS[name].needs_unknown_token
            if is_needed and named and not unknown_token(named):
                return candidate | {"roles": {"unk": named[0]}}
    return candidate


def _rooted(entry: Any, root: Path) -> Any:
    paths = {key: getattr(entry, key, None) for key in _PATHS}
    return replace(entry, **{key: root / path.expanduser() for key, path in paths.items() if path})


def _plain(settings: Settings, root: Path) -> dict[str, Any]:
    def plain(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {key: plain(item) for key, item in value.items() if item is not None}
        if isinstance(value, tuple):
            return [plain(item) for item in value]
        if isinstance(value, Path):
            return (value.relative_to(root) if value.is_relative_to(root) else value).as_posix()
        return value

    candidates = {name: recipe.written() for name, recipe in settings.candidates.items()}
    result: dict[str, Any] = plain(asdict(settings) | {"candidates": candidates})
    for corpus in result["corpora"].values():
        del corpus["name"]
        if corpus["enabled"]:
            del corpus["enabled"]
    return result
