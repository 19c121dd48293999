"""The recipe that was last applied, saved or exported, which the dashboard opens on."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, replace

from tokenizer_lab.corpus.collection import Collection
from tokenizer_lab.errors import LabError
from tokenizer_lab.reading.corpus_model import Corpus
from tokenizer_lab.recipe import Recipe
from tokenizer_lab.recipe.migrations import VERSION, ids_in_last_recipe, record
from tokenizer_lab.runtime.atomic import replacing
from tokenizer_lab.tokenizer.exporting.export import as_json
from tokenizer_lab.workspace.store import Workspace

FILE = "last_recipe.json"


def store(workspace: Workspace, recipe: Recipe, collection: Collection) -> None:
    """Records a settled recipe. Nothing happens in a workspace that can't be written."""
    ids = {name: collection.known[name].id for name in collection.trainable}
    with suppress(LabError), workspace.writing(), replacing(workspace.root / FILE) as file:
        file.write(as_json({"version": VERSION, "recipe": asdict(recipe), "ids": ids}))


def load(workspace: Workspace, corpora: Mapping[str, Corpus]) -> Recipe | None:
    """The recipe with today's corpus names. Its mix leaves out corpora that were added since."""
    with suppress(OSError, ValueError, KeyError, TypeError, AttributeError, LabError):
        stored = record(json.loads((workspace.root / FILE).read_bytes()))
        recipe = Recipe(**stored["recipe"])
        names = {c.id: c.name for c in corpora.values()}
        if stored["version"] != VERSION or isinstance(recipe.mix, str):
            return None
        ids = ids_in_last_recipe(stored, {name: corpus.id for name, corpus in corpora.items()})
        mix = {
            names[each]: recipe.mix.get(name, 0.0) for name, each in ids.items() if each in names
        }
        return replace(recipe, mix=mix) if any(mix.values()) else None
    return None
