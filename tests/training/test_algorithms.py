import psutil
import pytest
from support import AWKWARD, PARALLEL, SAMPLES, ready_made, sample

from tokenizer_lab import Corpus, Lab, Recipe
from tokenizer_lab.corpus.text import Text
from tokenizer_lab.metrics import encoded
from tokenizer_lab.reading.passages import from_stream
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


@pytest.mark.parametrize("algorithm", ["mingram", "unigram", "sentencepiece-bpe"])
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


@pytest.mark.parametrize("options", [{}, {"normalize": "nfc"}, {"character_coverage": 0.95}])
def test_wordpiece_is_scored_by_matching_as_by_encoding(write, options):
    awkward = "\n".join([*AWKWARD, "cafe\u0301 e\u0301\u0323 ᚠᚠ <s>x", "a" * 250, "#" * 205])
    scored = Corpus("Awkward", PARALLEL / "Spanish.txt", held_out=write("held.txt", awkward))
    lab = Lab([scored, *(Corpus(name, path) for name, path in PATHS.items())])
    recipe = Recipe(algorithm="wordpiece", vocab_size=3000, **options)
    matched, real = lab.resolver(recipe).rows(), ready_made(lab, lab.train(recipe)).rows()
    assert matched[0]["unknown_rate"] > 0
    for ours, theirs in zip(matched, real, strict=True):
        assert {name: ours[name] for name in theirs} == theirs


@pytest.mark.cold
@pytest.mark.parametrize("algorithm", ["bpe", "wordpiece", "mingram", "sentencepiece-bpe"])
def test_a_long_run_is_encoded_in_windows_as_it_is_whole(samples, monkeypatch, algorithm):
    monkeypatch.setattr(encoded, "WINDOW_BYTES", 2000)
    code = (SAMPLES / "Code" / "rate_limiter.py.txt").read_text("utf-8")
    text = sample("Thai") + code + AWKWARD[2] + sample("English").replace("\n", " ")
    tokenizer = samples.train(Recipe(algorithm=algorithm))
    tokens = encoded.Encoded.of(Text.of(from_stream([text.encode()], "text")), tokenizer)
    assert tokens.ids.tolist() == tokenizer.encode(text)
    assert tokens.ends.tolist() == tokenizer.encodings([text])[0].ends.tolist()
