import psutil
import pytest
from support import AWKWARD, PARALLEL, SAMPLES

from tokenizer_lab import Lab, Recipe
from tokenizer_lab.recipe.algorithms import ALGORITHMS
from tokenizer_lab.runtime import progress

PATHS = {
    "Thai": PARALLEL / "Thai.txt",
    "Chinese": PARALLEL / "Chinese.txt",
    "Code": SAMPLES / "Code",
}
OTHERS = [name for name in ALGORITHMS if name != "bpe"]


@pytest.mark.parametrize("algorithm", OTHERS)
def test_each_algorithm_follows_the_mix_and_fills_the_default_size(samples, algorithm):
    heavy = Recipe(algorithm=algorithm, mix={"Code": 70})
    table = samples.score(heavy, baseline=Recipe(algorithm=algorithm)).set_index("corpus")
    assert table.loc["Code", "change"] < -0.08
    assert table.loc["Hindi", "change"] > 0.08
    assert table.loc["Code", "lossless"]
    assert samples.train(heavy).vocab_size == samples.engine.default_size == 4000


@pytest.mark.parametrize("algorithm", OTHERS)
def test_each_algorithm_repeats_and_learns_scripts_without_spaces(tmp_path, algorithm):
    recipe = Recipe(algorithm=algorithm, vocab_size=6000)
    first, second = Lab(PATHS), Lab(dict(reversed(PATHS.items())), workspace=tmp_path / "other")
    assert first.train(recipe).file == second.train(recipe).file
    table = first.score(recipe).set_index("corpus")
    assert table.loc["Thai", "characters_per_token"] > 1.5
    assert table.loc["Thai", "unknown_rate"] < 0.005
    words = [piece.decode("utf-8", "ignore").strip("# ") for piece in first.train(recipe).pieces]
    assert sum(len(word) > 1 and min(word) > "\u4e00" for word in words) > 200


@pytest.mark.parametrize("algorithm", OTHERS)
@pytest.mark.parametrize("size", [300, 100_000])
def test_the_size_asked_for_is_never_exceeded(algorithm, size):
    assert Lab(PATHS).train(Recipe(algorithm=algorithm, vocab_size=size)).vocab_size <= size


@pytest.mark.parametrize("algorithm", ["unigram", "sentencepiece-bpe"])
def test_sentencepiece_loses_nothing(samples, algorithm):
    tokenizer = samples.train(Recipe(algorithm=algorithm))
    assert [tokenizer.decode(tokenizer.encode(text)) for text in AWKWARD] == AWKWARD


def test_wordpiece_loses_only_the_character_that_it_does_not_know(samples):
    tokenizer = samples.train(Recipe(algorithm="wordpiece"))
    assert tokenizer.decode(tokenizer.encode("### wordᚠword")) == "### word<unk>word"
    assert tokenizer.decode(tokenizer.encode(AWKWARD[-1])) == AWKWARD[-1]


def test_cancelling_sentencepiece_ends_its_process():
    lab, running = Lab(PATHS), []

    def listener(news):
        if news and news[1] == "Training Unigram":
            running.extend(psutil.Process().children())
            raise progress.Cancelled

    before = set(psutil.Process().children())
    with progress.listening(listener), pytest.raises(progress.Cancelled):
        lab.train(Recipe(algorithm="unigram"))
    assert [child.is_running() for child in set(running) - before] == [False]
