"""What the last release offered, which every later one must offer too.

`released.json` was recorded from that release. A new release adds to it, and changes nothing.
"""

import hashlib
import inspect
import json
from pathlib import Path
from urllib.parse import parse_qs

import pytest
import typer
from support import PARALLEL, needs

import tokenizer_lab
from tokenizer_lab import Lab, Recipe, cli
from tokenizer_lab.ui import link
from tokenizer_lab.ui.navigation import HOME, STEPS

RELEASED = json.loads(Path(__file__).with_name("released.json").read_bytes())
ENGLISH, HINDI = PARALLEL / "English.txt", PARALLEL / "Hindi.txt"


def parameters_of_command(name):
    root = typer.main.get_command(cli.app)
    return {
        parameter.opts[0]: {
            "flag": getattr(parameter, "is_flag", False),
            "default": parameter.default,
            "required": parameter.required,
            "repeats": parameter.multiple or parameter.nargs == -1,
        }
        for parameter in (root.commands[name] if name else root).params
    }


def parameters_of_callable(name):
    found = tokenizer_lab
    for part in name.split("."):
        found = getattr(found, part)
    return {
        parameter.name: [
            "keyword" if parameter.kind is parameter.KEYWORD_ONLY else position,
            "required" if parameter.default is parameter.empty else repr(parameter.default),
        ]
        for position, parameter in enumerate(inspect.signature(found).parameters.values())
    }


def vocabulary_hash(tokenizer):
    return hashlib.sha256(
        b"\n".join(piece.hex().encode() for piece in tokenizer.pieces)
    ).hexdigest()


def keeps_working(now, was):
    """An option may come to repeat, and may leave its default to the recipe."""
    same = all(now[key] == was[key] for key in ("flag", "required"))
    return same and now["repeats"] >= was["repeats"] and now["default"] in (was["default"], None)


def json_columns(command, line, folder):
    command("add", ENGLISH, HINDI)
    command("train", "--mix", "Hindi=70", "--save", "A")
    arguments = [
        part.format(out=folder, legal=PARALLEL.parent / "Legal.txt") for part in line.split()
    ]
    return list(json.loads(command(*arguments, "--format", "json").out)[0])


@pytest.mark.parametrize("name", RELEASED["commands"])
def test_commands_keep_their_arguments_and_options(name):
    released, now = RELEASED["commands"][name], parameters_of_command(name)
    for option, was in released.items():
        assert keeps_working(now[option], was), option
    assert [option for option in now.keys() - released.keys() if now[option]["required"]] == []
    arguments = [[each for each in side if not each.startswith("-")] for side in (released, now)]
    assert arguments[0] == arguments[1]


def test_the_python_names_are_there():
    assert set(RELEASED["exports"]) <= set(tokenizer_lab.__all__) <= set(vars(tokenizer_lab))
    assert isinstance(tokenizer_lab.Tokenizer.vocab_size, property)


@pytest.mark.parametrize("name", RELEASED["signatures"])
def test_python_calls_keep_their_arguments(name):
    released, now = RELEASED["signatures"][name], parameters_of_callable(name)
    for argument, (place, default) in released.items():
        is_filled_in = name == "Recipe" and repr(getattr(Recipe(), argument)) == default
        assert now[argument] in ([place, default], [place, "None"] * is_filled_in), argument
    assert [new for new in now.keys() - released.keys() if now[new][1] == "required"] == []


@pytest.mark.parametrize("method", RELEASED["frames"])
def test_data_frames_keep_their_columns(method):
    lab = Lab({"English": ENGLISH, "Hindi": HINDI})
    frame = {
        "score": lambda: lab.score(Recipe(), baseline=Recipe()),
        "sweep": lambda: lab.sweep("Hindi"),
        "check": lambda: lab.check(Recipe()),
    }[method]()
    assert set(RELEASED["frames"][method]) <= set(frame.columns)


@pytest.mark.parametrize(
    "line",
    [
        pytest.param(line, marks=[needs("torch")] if line.startswith("probe") else [])
        for line in RELEASED["columns"]
    ],
)
def test_json_output_keeps_its_columns(line, command, tmp_path):
    assert set(RELEASED["columns"][line]) <= set(json_columns(command, line, tmp_path / "out"))


def test_pages_keep_their_urls():
    assert set(RELEASED["pages"]) <= set(STEPS)
    assert HOME == "explore"


@pytest.mark.parametrize("query", RELEASED["links"])
def test_a_link_gives_the_same_vocabulary(samples, query):
    recipe = link.read(parse_qs(query, keep_blank_values=True), samples.collection.corpora).recipe(
        samples.engine
    )
    assert vocabulary_hash(samples.train(recipe)) == RELEASED["links"][query]


@pytest.mark.parametrize("name", RELEASED["vocabularies"])
def test_a_stored_recipe_trains_the_same_ids(samples, workspace, name):
    algorithm, split_rule = name.split()
    workspace.root.mkdir()
    workspace.file.write_text(
        f'version = 1\n[candidates.Stored]\nalgorithm = "{algorithm}"\nvocab_size = 3000\n'
        f'split_rule = "{split_rule}"\nmix = {{ Code = 40, Hindi = 20, Legal = 0 }}\n'
    )
    recipe = workspace.settings().recipes["Stored"]
    assert vocabulary_hash(samples.train(recipe)) == RELEASED["vocabularies"][name]
