"""What each release offered, which every later one must offer too.

A file in `records` was made by running the commit that it is named after. Never edit one.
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
from tokenizer_lab.ui.frame.navigation import HOME, STEPS
from tokenizer_lab.ui.state import link

RECORDS = {
    path.stem: json.loads(path.read_bytes())
    for path in sorted(Path(__file__).with_name("records").glob("*.json"))
}
CHANGELOG = (Path(__file__).parents[2] / "CHANGELOG.md").read_text("utf-8")
ENGLISH, HINDI = PARALLEL / "English.txt", PARALLEL / "Hindi.txt"


def recorded(section, marks=lambda name: ()):
    """Runs a test for each entry of this section, in every record that has it."""
    cases = [
        pytest.param(name, released, id=f"{release} {name}", marks=marks(name))
        for release, record in RECORDS.items()
        for name, released in record.get(section, {}).items()
    ]
    return pytest.mark.parametrize(("name", "released"), cases)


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
    named = tokenizer_lab
    for part in name.split("."):
        named = getattr(named, part)
    return {
        parameter.name: [
            "keyword" if parameter.kind is parameter.KEYWORD_ONLY else position,
            "required" if parameter.default is parameter.empty else repr(parameter.default),
        ]
        for position, parameter in enumerate(inspect.signature(named).parameters.values())
    }


def vocabulary_hash(tokenizer):
    return hashlib.sha256(
        b"\n".join(piece.hex().encode() for piece in tokenizer.pieces)
    ).hexdigest()


def json_columns(command, line, folder):
    command("add", ENGLISH, HINDI)
    command("train", "--mix", "Hindi=70", "--save", "A")
    arguments = [
        part.format(out=folder, legal=PARALLEL.parent / "Legal.txt") for part in line.split()
    ]
    return list(json.loads(command(*arguments, "--format", "json").out)[0])


@recorded("commands")
def test_commands_keep_their_arguments_and_options(name, released):
    now = parameters_of_command(name)
    for option, was in released.items():
        if option not in now:
            changes = (Path(__file__).parents[2] / "CHANGELOG.md").read_text("utf-8")
            assert f"`{name} {option}`" in changes, "An option that goes needs an upgrade step."
            continue
        kept = now[option]
        assert kept["flag"] == was["flag"], option
        assert was["required"] or not kept["required"], option
        assert kept["repeats"] or not was["repeats"], option
        if kept["default"] != was["default"] and not was["required"]:
            # Then the recipe must fill in the same.
            filled = getattr(Recipe(), option.lstrip("-").replace("-", "_"))
            assert (kept["default"], filled) == (None, was["default"]), option
    assert [option for option in now.keys() - released.keys() if now[option]["required"]] == []
    arguments = [[each for each in side if not each.startswith("-")] for side in (released, now)]
    assert arguments[0] == arguments[1]


@pytest.mark.parametrize("release", RECORDS)
def test_the_python_names_and_the_pages_are_there(release):
    record = RECORDS[release]
    assert set(record["exports"]) <= set(tokenizer_lab.__all__) <= set(vars(tokenizer_lab))
    assert isinstance(tokenizer_lab.Tokenizer.vocab_size, property)
    assert set(record["pages"]) <= set(STEPS) and HOME == "explore"


@recorded("signatures")
def test_python_calls_keep_their_arguments(name, released):
    now = parameters_of_callable(name)
    for argument, (place, default) in released.items():
        if argument not in now:
            assert f"`{argument}`" in CHANGELOG, f"{argument} is gone, with no upgrade step"
            continue
        is_filled_in = name == "Recipe" and repr(getattr(Recipe(), argument)) == default
        assert now[argument] in ([place, default], [place, "None"] * is_filled_in), argument
    assert [new for new in now.keys() - released.keys() if now[new][1] == "required"] == []


@recorded("frames")
def test_data_frames_keep_their_columns(name, released):
    lab = Lab({"English": ENGLISH, "Hindi": HINDI})
    frame = {
        "score": lambda: lab.score(Recipe(), baseline=Recipe()),
        "sweep": lambda: lab.sweep("Hindi"),
        "check": lambda: lab.check(Recipe()),
    }[name]()
    assert set(released) <= set(frame.columns)


@recorded("columns", lambda line: [needs("torch")] * line.startswith("probe"))
def test_json_output_keeps_its_columns(name, released, command, tmp_path):
    assert set(released) <= set(json_columns(command, name, tmp_path / "out"))


@recorded("links")
def test_a_link_gives_the_same_vocabulary(name, released, samples):
    controls = link.from_query(parse_qs(name, keep_blank_values=True), samples.collection.corpora)
    assert vocabulary_hash(samples.train(controls.recipe(samples.engine))) == released


@pytest.mark.parametrize(
    ("link", "text"),
    [
        ("?detail=Vocabulary+size", "“Vocabulary size”"),
        ("vocabulary?by=By+script&tokens=Doubtful", "Latin holds"),
        ("vocabulary?tokens=Unused", "“Unused”"),
        ("compare?metric=Premium", "The fair way to rank languages"),
        ("compare?view=Script+coverage", "each script's held-out letters"),
        ("decide?view=Budget", "Against the baseline, estimated"),
        ("tradeoffs?vary=Hindi&view=Scrubber&size=500", "Each dot is a real retrain"),
    ],
)
def test_a_link_opens_the_same_view_or_says_that_it_is_gone(open_page, link, text):
    assert text in open_page(link).text


def test_a_link_opens_the_desk_on_the_same_measure(open_page):
    assert open_page("?measure=Premium").desk["measure"] == "Premium"


@recorded("vocabularies")
def test_a_stored_recipe_trains_the_same_ids(name, released, samples, workspace):
    algorithm, split_rule = name.split()
    workspace.root.mkdir(exist_ok=True)
    workspace.file.write_text(
        f'version = 1\n[candidates.Stored]\nalgorithm = "{algorithm}"\nvocab_size = 3000\n'
        f'split_rule = "{split_rule}"\nmix = {{ Code = 40, Hindi = 20, Legal = 0 }}\n'
    )
    recipe = workspace.settings().recipes["Stored"]
    assert vocabulary_hash(samples.train(recipe)) == released
