import json
import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import PARALLEL, cautions_about, lines, sample, warnings_about

from tokenizer_lab import Corpus, Lab, LabError, Recipe
from tokenizer_lab.corpus.folds import WHOLE, Fold
from tokenizer_lab.corpus.splitting import Splitter
from tokenizer_lab.reading import passages, ready_corpora, shards
from tokenizer_lab.tokenizer import Concern


def survey(path, **options):
    return Lab([Corpus("x", path, **options)]).collection.surveys["x"]


@given(
    st.lists(
        st.sampled_from(["word ", "\n", "\n\n", "    x", "中文" * 40, "long " * 90]), max_size=200
    )
)
def test_passages_are_the_text_and_never_cut_a_character(parts):
    text = "".join(parts)
    assert "".join(p.text.decode() for p in passages.from_stream([text.encode()], "x")) == text


def test_a_fifth_is_held_out_and_none_of_it_is_trained_on():
    lab = Lab({"x": PARALLEL / "English.txt"})
    surveyed, table = lab.collection.surveys["x"], lab.collection.counts(Splitter())["x"]
    assert len(surveyed.held_out.passage_ends) == round(surveyed.passages / 5)
    counted = sum(len(w.encode()) * c for w, c in zip(table.words(), table.counts, strict=True))
    assert (
        counted
        == surveyed.train_bytes
        == len(sample("English").encode()) - len(surveyed.held_out.data)
    )


def test_duplicates_land_on_one_side(write):
    once, thrice = (
        survey(write(f"{times}.jsonl", "\n".join(map(json.dumps, lines("English") * times))))
        for times in (1, 3)
    )
    assert thrice.held_out.data == once.held_out.data
    assert thrice.train_bytes == 3 * once.train_bytes
    assert thrice.duplicate_share == pytest.approx(2 / 3)


@pytest.mark.cold
def test_sharding_records_changes_nothing(write, monkeypatch, tmp_path):
    path = write("a.jsonl", "\n".join(map(json.dumps, lines("Russian"))))
    whole = Lab({"x": path})
    expected = whole.train().file, whole.score(Recipe()).to_json()
    monkeypatch.setattr(shards, "SHARD_BYTES", 9000)
    sharded = Lab({"x": path}, workspace=tmp_path / "other")
    assert (sharded.train().file, sharded.score(Recipe()).to_json()) == expected


def held_out_numbers(folder):
    """Each line is a language's letter and the line's number."""
    surveys = Lab(ready_corpora.parallel_set(folder)).collection.surveys
    return [[int(word[1:]) for word in s.held_out.data.decode().split()] for s in surveys.values()]


@pytest.mark.parametrize("documents", ["ids", "empty lines", "runs"])
def test_parallel_languages_hold_out_the_same_whole_documents(write, documents):
    gap = "\n" * (documents == "empty lines")
    for name in ("english", "other"):
        text = "".join(f"{name[0]}{n}\n" + gap * (n % 10 == 9) for n in range(1000))
        folder = write(f"set/{name}.txt", text).parent
    if documents == "ids":
        write("set/DOCUMENT_IDS.tsv", "\r\n" + "".join(f"doc{n // 10}\r\n" for n in range(1000)))
    english, other = held_out_numbers(folder)
    assert english == other
    assert 150 <= len(english) <= 250
    if documents != "runs":
        assert len(english) == 10 * len({number // 10 for number in english})


def test_unequal_line_counts_name_both_files(write):
    write("set/eng.txt", "a\nb\nc\n\n\n")
    folder = write("set/hin.txt", "a\nb\n").parent
    with pytest.raises(LabError, match=r"hin.txt\D+2\D+eng.txt\D+3\b"):
        held_out_numbers(folder)


def long_ones(texts):
    return {line.strip() for line in texts if len(line.strip().encode()) >= 40}


def test_a_held_out_file_is_scored_without_the_lines_that_are_trained_on(write):
    given = lines("English")[:50] + lines("Spanish")[:50]
    held_out = write("test.txt", "\n".join(given))
    lab = Lab([Corpus("x", PARALLEL / "English.txt", held_out=held_out)])
    surveyed, trained = lab.collection.surveys["x"], long_ones(lines("English"))
    assert surveyed.held_out.data.decode().split("\n") == [s for s in given if s not in trained]
    assert surveyed.train_bytes == surveyed.text_bytes
    share = 1 - len(surveyed.held_out.data) / held_out.stat().st_size
    assert surveyed.repeated_share == pytest.approx(share)
    assert cautions_about(lab.engine, Recipe())[Concern.REPEATED].figures == [pytest.approx(share)]
    assert any(f"x ({share:.1%})" in line for line in warnings_about(lab.engine, Recipe()))


def test_shuffled_copies_of_lines_flatter_nothing_and_are_still_trained_on(write):
    own = lines("Amharic")
    copies = random.Random(0).sample(own, len(own))
    lab = Lab({"x": write("twice.txt", "\n".join(own + copies) + "\n")})
    surveyed, [trained] = lab.collection.surveys["x"], lab.collection.samples(10**6).values()
    scored = long_ones(surveyed.held_out.data.decode().split("\n"))
    assert scored and not scored & long_ones(trained.texts.data.decode().split("\n"))
    assert (surveyed.repeated_share > 0.5, surveyed.train_bytes) == (True, len(trained.texts.data))
    assert surveyed.train_bytes == pytest.approx(0.8 * surveyed.text_bytes, rel=0.05)


def test_a_line_that_one_language_trains_on_is_left_out_of_every_translation(write):
    numbered = {
        n: [f"{n} line {i:03} of the parallel set, long enough" for i in range(200)]
        for n in ("en", "hi")
    }
    corpora = [
        Corpus(
            name,
            write(f"{name}.txt", "\n".join([*lines("Thai"), *text[seen::10]])),
            held_out=write(f"set/{name}.txt", "\n".join(text)),
            parallel="set",
        )
        for seen, (name, text) in enumerate(numbered.items())
    ]
    both = Lab(corpora).collection
    alone = both.only(["en"]).surveys["en"]
    for each in (*both.surveys.values(), alone):
        kept = [int(line.split()[2]) for line in each.held_out.data.decode().splitlines()]
        assert kept == [number for number in range(200) if number % 10 > 1]
    assert both.pivots == {"en": "en", "hi": "en"}


def test_a_held_out_file_that_is_all_trained_on_holds_nothing_out():
    lab = Lab([Corpus("x", PARALLEL / "Thai.txt", held_out=PARALLEL / "Thai.txt")])
    assert cautions_about(lab.engine, Recipe())[Concern.NOTHING_HELD_OUT].corpora == ["x"]


def test_folds_divide_the_training_text(samples):
    collection, folds = samples.collection, [Fold(index, 4) for index in range(4)]

    def words(fold):
        table = collection.counts(Splitter(), fold)["Code"]
        return Counter(dict(zip(table.words(), table.counts.tolist(), strict=True)))

    for fold in folds:
        counted = sum(len(word.encode()) * count for word, count in words(fold).items())
        assert counted == collection.bytes_in(fold)["Code"]
    assert sum(map(words, folds), Counter()) == words(WHOLE)


def test_one_passage_is_trained_and_scored_with_a_warning(write):
    lab = Lab({"x": write("short.txt", "one short line\n")})
    assert lab.score(Recipe())["bytes"].item() == 15
    expected = {Concern.NOTHING_HELD_OUT, Concern.LITTLE_HELD_OUT, Concern.MERGES_RAN_OUT}
    assert expected <= cautions_about(lab.engine, Recipe()).keys()


def test_a_changed_file_is_noticed(write):
    path = write("a.txt", sample("English"))
    assert "Latin" in survey(path).scripts
    write("a.txt", sample("Thai"))
    assert next(iter(survey(path).scripts)) == "Thai"


@pytest.mark.cold
def test_an_interrupted_count_resumes_from_its_finished_shards(write, monkeypatch):
    monkeypatch.setattr(shards, "SHARD_BYTES", 10_000)
    path = write("a.txt", sample("Tamil"))
    size = Lab({"x": path}).collection.train_bytes["x"]
    started, original = [], shards.Shard._read_range

    def read_range(shard, *arguments):
        started.append(shard.byte_range[0])
        if interrupting and shard.byte_range[0] == 80_000:
            raise KeyboardInterrupt
        return original(shard, *arguments)

    monkeypatch.setattr(shards.Shard, "_read_range", read_range)
    interrupting = True
    with pytest.raises(KeyboardInterrupt):
        Lab({"x": path}).collection.counts(Splitter())
    started.clear()
    interrupting = False
    table = Lab({"x": path}).collection.counts(Splitter())["x"]
    assert min(started) == 80_000
    assert table.counts @ (table.ends - table.starts) == size
