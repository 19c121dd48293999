"""The recipe that was last applied or saved, which the dashboard offers after a restart."""

import json
from contextlib import suppress
from dataclasses import asdict

from tokenizer_lab.errors import LabError
from tokenizer_lab.recipe import Recipe
from tokenizer_lab.recipe.migrations import VERSION, record
from tokenizer_lab.runtime.atomic import replacing
from tokenizer_lab.tokenizer.export import as_json
from tokenizer_lab.workspace.store import Workspace

FILE = "last_recipe.json"


def store(workspace: Workspace, recipe: Recipe) -> None:
    """Notes the recipe. A workspace that can't be written goes without."""
    with suppress(LabError), workspace.writing(), replacing(workspace.root / FILE) as file:
        file.write(as_json({"version": VERSION, "recipe": asdict(recipe)}))


def load(workspace: Workspace) -> Recipe | None:
    with suppress(OSError, ValueError, KeyError, TypeError, AttributeError, LabError):
        stored = record(json.loads((workspace.root / FILE).read_bytes()))
        return Recipe(**stored["recipe"]) if stored["version"] == VERSION else None
    return None
