"""Where a command's tokenizer goes, and what is said about it."""

from pathlib import Path

from tokenizer_lab.cli.output import say
from tokenizer_lab.errors import LabError
from tokenizer_lab.lab import Lab
from tokenizer_lab.recipe.recipe import Recipe
from tokenizer_lab.tokenizer.export_folder import (
    check_folder,
)
from tokenizer_lab.views import conventions, reading
from tokenizer_lab.workspace import edits


def check_destinations(lab: Lab, out: Path | None, save: str | None, overwrite: bool) -> None:
    if out:
        check_folder(out, overwrite=overwrite)
    if save:
        if not lab.uses_workspace:
            raise LabError(
                "--save keeps a recipe for the workspace's corpora. Add these first, with add."
            )
        edits.add_tokenizer(lab.settings, save, Recipe())


def keep(lab: Lab, recipe: Recipe, out: Path | None, save: str | None, overwrite: bool) -> None:
    if out:
        lab.export(recipe, out, overwrite=overwrite)
        say(" ".join([f"Wrote {out}.", *conventions.about_consumers(recipe)]))
        say_conventions(recipe)
    if save:
        lab.save(save, recipe)
        say(f'Saved "{save}" in {lab.workspace.file}.')


def say_conventions(recipe: Recipe) -> None:
    say(" ".join(conventions.about_conventions(recipe)))
    say(*(f"Warning: {sentence}" for sentence in conventions.pitfalls(recipe.conventions)))


def say_read(lab: Lab) -> None:
    say(*reading.about_all(lab.collection.surveys))
