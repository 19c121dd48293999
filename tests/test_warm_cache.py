"""Whatever one input changes to, a cache that has seen the old one gives what an empty one does."""

from dataclasses import dataclass, fields, replace
from importlib import metadata

import numpy as np
import pytest
from support import lines, ready_made, rows, sample, warnings_about

from tokenizer_lab import Corpus, Recipe
from tokenizer_lab.corpus.collection import Collection
from tokenizer_lab.engine import Engine
from tokenizer_lab.kernels import merging, scanner
from tokenizer_lab.recipe.algorithms import ALGORITHMS
from tokenizer_lab.recipe.conventions import Conventions
from tokenizer_lab.recipe.option_table import OPTION_TABLE
from tokenizer_lab.runtime import cache
from tokenizer_lab.runtime.cache import Cache
from tokenizer_lab.runtime.pool import Pool

pytestmark = pytest.mark.cold

CHANGE_TOKENS = [name for name, option in OPTION_TABLE.items() if option.changes_tokens]
LINES = 120
RECIPE = Recipe(vocab_size=600, mix={"Hindi": 40, "Idle": 0})
OTHER_OPTIONS = {
    "algorithm": "wordpiece",
    "vocab_size": 700,
    "mix": {"Hindi": 70, "Idle": 0},
    "split_rule": "gpt2",
    "special_tokens": ("<unk>", "<eos>"),
    "like": Conventions(split_rule="gpt4", added_tokens=(" de ",)),
    "split_pattern": r"\s*\S+",
    "normalize": "nfc",
    "roles": {"pad": "</s>"},
    "add_bos": True,
    "add_eos": True,
    "reserve": 8,
    "chat_template": "{{ messages }}",
    "max_length": 512,
    "max_token_bytes": 4,
    "whole_characters": True,
    "keep_whole": ("lentejas",),
    "superwords_from": 50,
    "max_token_words": 2,
    "character_coverage": 0.99,
    "required_characters": ("€",),
}


def first(name, skip=0):
    return "\n".join(lines(name)[skip : skip + LINES]) + "\n"


def ids(lines_each):
    return "".join(f"{line // lines_each}\n" for line in range(LINES))


@dataclass(frozen=True)
class Inputs:
    recipe: Recipe = RECIPE
    holdout: float = 0.2
    notes_name: str = "Notes"
    notes: str = first("Spanish")
    idle: str = first("Russian")
    guide: str = first("English")
    document_ids: str = ids(4)
    glossary: str = "cosecha\n"
    table_bytes: int = 12_000  # Small enough to thin the words.


CHANGES = {
    "text": {"notes": first("Spanish", 50)},
    "name": {"notes_name": "Apuntes"},
    "share": {"recipe": replace(RECIPE, mix=OTHER_OPTIONS["mix"])},
    "text with a share of zero": {"idle": "Да.\n\nНет.\n"},
    "a share of zero": {"recipe": replace(RECIPE, mix={"Hindi": 0, "Idle": 0})},
    "hold-out": {"holdout": 0.4},
    "glossary": {"glossary": "cosecha\nlentejas\n"},
    "parallel guide": {"guide": first("English").upper()},
    "document ids": {"document_ids": ids(5)},
    "split rule": {"recipe": replace(RECIPE, split_rule="gpt2")},
    "special tokens": {"recipe": replace(RECIPE, special_tokens=("<unk>", "<eos>"))},
    **{
        option: {"recipe": replace(RECIPE, **{option: OTHER_OPTIONS[option]})}
        for option in ("like", "split_pattern", "reserve", *CHANGE_TOKENS)
        if option not in RECIPE.traits.lacks
    },
    "bound on words": {"table_bytes": 8_000},
}


@pytest.fixture
def result(write):
    def result(inputs, store):
        write("set/DOCUMENT_IDS.tsv", inputs.document_ids)
        glossary = write("glossary.txt", inputs.glossary)
        corpora = [
            Corpus(
                "English", write("set/English.txt", inputs.guide), parallel="set", enabled=False
            ),
            Corpus("Hindi", write("set/Hindi.txt", first("Hindi")), parallel="set"),
            Corpus(inputs.notes_name, write("notes.txt", inputs.notes), glossary=glossary),
            Corpus("Idle", write("idle.txt", inputs.idle)),
        ]
        engine = Engine(Collection(corpora, store, Pool(), inputs.holdout), inputs.table_bytes)
        recipe = inputs.recipe
        return rows(engine, recipe), engine.tokenizer(recipe).pieces, warnings_about(engine, recipe)

    return result


def assert_warm_equals_cold(result, folder, before, after):
    result(before, Cache(folder))
    assert result(after, Cache(folder)) == result(after, Cache())


@pytest.mark.parametrize("change", CHANGES)
def test_each_input_in_turn(result, tmp_path, change):
    after = Inputs(**CHANGES[change])
    assert_warm_equals_cold(result, tmp_path / "cache", Inputs(), after)
    assert result(after, Cache()) != result(Inputs(), Cache())


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_corpus_without_a_share_under_each_algorithm(result, tmp_path, algorithm):
    before = Inputs(replace(RECIPE, algorithm=algorithm))
    assert_warm_equals_cold(
        result, tmp_path / "cache", before, replace(before, idle=sample("Thai"))
    )


def test_a_guide_that_ranks_documents_otherwise_under_the_same_highest_rank(result, tmp_path):
    """Swapping two documents of the guide keeps the set of ranks, and moves what is held out."""
    guide = first("English").splitlines(keepends=True)
    rotated = Inputs(guide="".join(guide[4:] + guide[:4]))
    assert_warm_equals_cold(result, tmp_path / "cache", Inputs(), rotated)


@pytest.mark.parametrize("library", ["tokenizers", "sentencepiece", "regex"])
def test_a_library_version(result, tmp_path, monkeypatch, request, library):
    old = result(Inputs(), Cache(tmp_path / "cache"))
    # The new version takes "e" for a symbol, as a new Unicode table could.
    kinds, version = scanner._kind_of_code_point().copy(), metadata.version
    kinds[ord("e")] = scanner.OTHER
    monkeypatch.setattr(scanner, "_kind_of_code_point", lambda: kinds)
    monkeypatch.setattr(metadata, "version", lambda n: "99" if n == library else version(n))
    cache._code_version.cache_clear()
    request.addfinalizer(cache._code_version.cache_clear)
    assert result(Inputs(), Cache(tmp_path / "cache")) == result(Inputs(), Cache()) != old


@pytest.mark.parametrize("option", [each.name for each in fields(Recipe)])
def test_every_option_of_a_recipe_is_in_its_key(samples, option):
    other = {"mix": {"Hindi": 70}} if option == "mix" else {option: OTHER_OPTIONS[option]}
    plain = Recipe(algorithm=next(n for n in ALGORITHMS if option not in ALGORITHMS[n].lacks))
    assert samples.engine.key(replace(plain, **other)) != samples.engine.key(plain)


def test_viewers_on_two_split_rules_keep_their_words_within_a_bound(samples, monkeypatch):
    def tables(rule):
        return engine.trainer(Recipe(split_rule=rule)).counts

    engine = Engine(samples.collection.only(["Hindi", "Code"]))
    default, gpt2 = tables("default"), tables("gpt2")
    assert (tables("default") is default, tables("gpt2") is gpt2) == (True, True)
    engine.collection.prepared = Cache(memory_bytes=cache._size(default))
    default, gpt2 = tables("default"), tables("gpt2")
    assert (tables("gpt2") is gpt2, tables("default") is default) == (True, False)


def test_merges_learned_for_an_export_are_not_learned_again_to_score(samples, monkeypatch):
    recipe = Recipe(mix={"Legal": 33})
    encoded = samples.score(ready_made(samples, samples.train(recipe)))
    monkeypatch.setattr(merging, "learn", None)
    assert np.array_equal(samples.score(recipe)["tokens"], encoded["tokens"])
