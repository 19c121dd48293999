import json
from unicodedata import normalize

import numpy as np
import pytest
import tokenizers
from hypothesis import given, settings
from hypothesis import strategies as st
from support import (
    AWKWARD,
    PARALLEL,
    cautions_about,
    lines,
    obvious_bpe,
    ready_made,
    rows,
    sample,
    splitter,
)
from tokenizers import pre_tokenizers

from tokenizer_lab import Lab, LabError, Recipe
from tokenizer_lab.kernels import merging
from tokenizer_lab.recipe import mix
from tokenizer_lab.recipe.recipe import SPECIAL_TOKENS
from tokenizer_lab.recipe.split_rules import OFFERED_RULES
from tokenizer_lab.runtime import progress
from tokenizer_lab.tokenizer import Concern
from tokenizer_lab.training import bpe

NAMES = ("English", "Hindi", "Chinese")
PATHS = {name: PARALLEL / f"{name}.txt" for name in NAMES}
WORD = st.lists(st.integers(0, 2), min_size=1, max_size=12)


@settings(max_examples=300)
@given(
    st.lists(st.tuples(WORD, st.sampled_from([0, 1, 1, 2, 7, 2**40])), min_size=1, max_size=8),
    st.sampled_from([3, 300]),
    st.integers(0, 25),
)
def test_the_kernel_agrees_with_obvious_bpe(words, alphabet_size, wanted):
    symbols = np.array([symbol for word, _ in words for symbol in word], np.int32)
    ends = np.cumsum([len(word) for word, _ in words])
    learned = merging.learn(symbols, ends, np.array([w for _, w in words]), alphabet_size, wanted)
    merges, merged = obvious_bpe(words, alphabet_size, wanted)
    assert list(map(tuple, learned.merges.tolist())) == merges
    open_ends = learned.closes(0, len(symbols)) == merging.NEVER
    assert np.cumsum(open_ends)[ends - 1].tolist() == np.cumsum(list(map(len, merged))).tolist()


def trained_by_tokenizers(texts, rule, size):
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE())
    to_bytes = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([splitter(rule), to_bytes])
    trainer = tokenizers.trainers.BpeTrainer(
        vocab_size=size,
        special_tokens=list(SPECIAL_TOKENS),
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(texts, trainer)
    model = json.loads(tokenizer.to_str())["model"]
    return model["vocab"], model["merges"]


def ours(lab, **options):
    model = json.loads(lab.train(Recipe(**options)).file)["model"]
    return model["vocab"], model["merges"]


@pytest.mark.cold
@pytest.mark.parametrize("rule", OFFERED_RULES)
def test_natural_weights_give_the_merges_of_tokenizers_until_they_run_out(rule, monkeypatch):
    monkeypatch.setattr(merging, "WORK_PER_CALL", 100)
    learned = ours(Lab(PATHS, holdout=0), mix="natural", split_rule=rule, vocab_size=50_000)
    assert learned == trained_by_tokenizers(map(sample, NAMES), rule, 50_000)


def test_a_weight_is_the_same_as_repeating_the_text():
    copies = {"English": 4, "Hindi": 1, "Chinese": 0}
    sizes = {name: times * len(sample(name).encode()) for name, times in copies.items()}
    learned = ours(
        Lab(PATHS, holdout=0), mix=mix.percentages(mix.normalised(sizes)), vocab_size=3000
    )
    texts = [sample(name) for name, times in copies.items() for _ in range(times)]
    assert learned == trained_by_tokenizers(texts, "default", 3000)


@pytest.mark.parametrize("rule", OFFERED_RULES)
@pytest.mark.parametrize("size", [260, 777, 4000, 262_144])
def test_scores_from_the_kernel_equal_real_encoding(samples, rule, size):
    recipe = Recipe(mix={"Code": 70, "Thai": 0}, split_rule=rule, vocab_size=size)
    encoded = samples.score(ready_made(samples, samples.train(recipe)))
    assert samples.score(recipe)[encoded.columns].equals(encoded)
    curves = samples.engine.token_curves(recipe, [size])
    assert [tokens for (tokens,) in curves.values()] == encoded["tokens"].tolist()
    uses = ready_made(samples, samples.train(recipe)).token_uses()
    assert samples.resolver(recipe).token_uses().tolist() == uses.tolist()


@given(st.text())
def test_any_text_round_trips(samples, text):
    tokenizer = samples.train()
    assert tokenizer.decode(tokenizer.encode(text + "<s>")) == text + "<s>"


def test_the_order_of_the_corpora_does_not_matter(tmp_path):
    forward, backward = Lab(PATHS), Lab(dict(reversed(PATHS.items())), workspace=tmp_path / "b")
    recipe = Recipe(mix={"Hindi": 61}, vocab_size=2000)
    assert forward.train(recipe).file == backward.train(recipe).file
    one, other = (
        lab.score(recipe, baseline=Recipe(vocab_size=2000)) for lab in (forward, backward)
    )
    assert one.equals(other[::-1].reset_index(drop=True))


@pytest.mark.cold
def test_a_new_size_retrains_nothing_even_after_a_restart(monkeypatch, workspace):
    first = Lab(PATHS).score(Recipe(vocab_size=500))
    workspace.cache._memory.clear()
    monkeypatch.setattr(merging, "learn", None)
    assert (Lab(PATHS).score(Recipe(vocab_size=5000))["tokens"] < first["tokens"]).all()


@pytest.mark.cold
def test_training_stops_when_cancelled():
    lab, heard = Lab(PATHS), []

    def listener(news):
        heard.append(news)
        if news and news[1] == "Learning merges" and news[0] > 0:
            raise progress.Cancelled

    with progress.listening(listener), pytest.raises(progress.Cancelled):
        lab.train()
    assert heard[-1][0] < 0.5
    assert not lab.engine.has_scores(Recipe())


def test_a_special_token_may_not_be_a_learned_one(samples):
    with pytest.raises(LabError, match=r'"ing".*learned'):
        samples.train(Recipe(special_tokens=("ing",)))


def test_a_thinned_table_costs_little_and_is_reported(samples):
    from tokenizer_lab.engine import Engine

    bounded, recipe = Engine(samples.collection, table_bytes=300_000), Recipe(vocab_size=1000)
    exact, thinned = (sum(r["tokens"] for r in rows(e, recipe)) for e in (samples.engine, bounded))
    assert thinned != exact
    assert thinned == pytest.approx(exact, rel=0.01)
    assert Concern.THINNED in cautions_about(bounded, recipe)


def test_thinning_gives_the_room_to_the_corpora_that_weigh_most(samples):
    from tokenizer_lab.engine import Engine

    def kept(name, percent):
        trainer = Engine(samples.collection, 300_000).trainer(Recipe(mix={name: percent}))
        assert sum(len(table.data) for table in trainer.tables.values()) < 1.05 * 300_000
        return len(trainer.tables[name].data) / len(trainer.counts[name].data)

    assert kept("Chinese", 1) < 0.3
    assert kept("Chinese", 50) == 1


@pytest.mark.cold
def test_a_short_run_gives_the_first_merges_and_gives_way_to_a_whole_one(monkeypatch):
    monkeypatch.setattr(bpe, "FIRST_SIZES", 1000)
    lab, small, large = Lab(PATHS), Recipe(vocab_size=900), Recipe(vocab_size=3000)
    short = lab.engine.trainer(small).merges()
    curve = lab.engine.token_curves(small, [900, 3000])["Hindi"]
    assert curve == [lab.score(each)["tokens"][1] for each in (small, large)]
    whole = lab.engine.trainer(small).merges()
    assert (len(short), len(whole) > 3000, whole[:744].tolist()) == (744, True, short.tolist())


@pytest.mark.parametrize(
    "options", [{}, {"normalize": "nfc"}, {"algorithm": "superbpe"}, {"keep_whole": ("lentejas",)}]
)
def test_a_tokenizer_for_one_text_splits_it_as_the_whole_one_does(samples, options):
    recipe = Recipe(vocab_size=3000, **options)
    whole, trainer = samples.engine.tokenizer(recipe), samples.engine.trainer(recipe)
    texts = [lines(name)[3] for name in ("Spanish", "Thai", "Korean")]
    for text in [*texts, *AWKWARD, normalize("NFD", texts[0]), "las lentejas <s> de la casa"]:
        small = trainer.train_for(text)
        assert small.backend.encode(text).tokens == whole.backend.encode(text).tokens
