"""A name is only a name."""

import random
from dataclasses import replace
from urllib.parse import urlencode

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import PARALLEL, SAMPLES, change, id_of, remove, sample

from tokenizer_lab import Corpus, Lab, LabError, Recipe
from tokenizer_lab.decision.downstream import Downstream
from tokenizer_lab.decision.gates import DEFAULT_GATES, Gate
from tokenizer_lab.probe import runs
from tokenizer_lab.reading.corpus_model import KINDS, new_id
from tokenizer_lab.recipe import mix
from tokenizer_lab.ui.state import link, link_options
from tokenizer_lab.ui.state.controls import Controls
from tokenizer_lab.views.common.sentences import describe_mix
from tokenizer_lab.workspace import changing, intake
from tokenizer_lab.workspace.toml_editing import edited

NEW_NAMES = [
    "UK English",
    "English",
    "Aaa",
    "zzz",
    "Gone",
    "Medical",
    "Thai",
    "en",
    'a."b',
    "1",
    "हिन्दी",
]


def update(workspace, **fields):
    workspace.update(lambda now: replace(now, **fields))


def figures(export, algorithm):
    """With each corpus under its place in the workspace, in place of its name."""
    lab = Lab()
    places = {name: place for place, name in enumerate(lab.collection.corpora)}
    tables = [lab.score(Recipe(algorithm=algorithm, vocab_size=600))]
    tables += [call(each) for call in (lab.score, lab.check) for each in ("A", "Typed", export)]
    for table in tables:
        for column in {"corpus", "pivot"} & {*table}:
            table[column] = table[column].map(places)
    return [sorted(table.to_csv(index=False).splitlines()) for table in tables]


@pytest.mark.parametrize(
    ("seed", "algorithm"), list(enumerate(["bpe", "unigram", "sentencepiece-bpe", "wordpiece"]))
)
def test_no_rename_changes_a_figure(workspace, write, tmp_path, seed, algorithm):
    draw = random.Random(seed)
    texts = {
        name: write(f"{name}.txt", sample(name)[: 9000 if name == "Korean" else None])
        for name in ("Tamil", "English", "Hindi", "Korean")
    }
    corpora = [Corpus(n, texts[n], parallel="set") for n in ("Tamil", "English", "Hindi")]
    corpora += [Corpus("Legal", SAMPLES / "Legal.txt"), Corpus("Gone", texts["Korean"])]
    intake.register(workspace, corpora, keep_samples=False)
    lab, recipe = Lab(), Recipe(vocab_size=500, mix={"Hindi": draw.randrange(10, 60), "Gone": 0})
    lab.saver.save("A", lab.resolver(recipe))
    lab.export(recipe, tmp_path / "out")
    workspace.file.write_text(workspace.text() + "\n[candidates.Typed]\nmix = { English = 40 }\n")
    gates = [Gate("premium", max=1.5), Gate("change", corpus="Gone", max=1)]
    gates += [
        Gate("downstream_score", corpus="Tamil", min=1),
        Gate("share", corpus="Hindi", max=0.3),
    ]
    scores = (Downstream("A", "Tamil", "chrF", 2),)
    update(
        workspace,
        gates=(*DEFAULT_GATES, *gates),
        traffic={"English": 30, "Gone": 0},
        downstream=scores,
    )
    remove(workspace, "Gone")
    before = figures(tmp_path / "out", algorithm)
    for name in ["English", *[None] * 5]:
        names = list(workspace.settings().corpora)
        free = [each for each in NEW_NAMES if each not in names]
        change(workspace, name or draw.choice(names), name=free[0] if name else draw.choice(free))
        assert figures(tmp_path / "out", algorithm) == before


def test_the_name_of_a_removed_corpus_brings_none_of_its_gates_or_traffic(workspace, command):
    command("add", *(PARALLEL / f"{name}.txt" for name in ("English", "Hindi", "Thai")))
    command("train", "--mix", "Hindi=10", "--mix", "Thai=30", "--save", "A")
    update(
        workspace, traffic={"Hindi": 50, "Thai": 20}, gates=(Gate("change", corpus="Hindi", max=9),)
    )
    remove(workspace, "Hindi")
    change(workspace, "Thai", name="Hindi")
    settings = workspace.settings()
    assert settings.traffic == {"Hindi (removed)": 50, "Hindi": 20}
    assert settings.recipes["A"].mix == {"English": 60, "Hindi (removed)": 10, "Hindi": 30}
    assert Lab().check("A")["status"].tolist() == ["not measured"]
    with pytest.raises(LabError, match='"kind:code"'):
        change(workspace, "Hindi", name="kind:code")


@pytest.mark.parametrize("keep_samples", [False, True])
def test_a_sample_does_not_take_over_from_a_corpus_of_its_name(workspace, keep_samples):
    upload = intake.Upload("notes.txt", sample("Swahili").encode(), "Medical")
    intake.add_uploads(workspace, [upload], keep_samples=keep_samples)
    count = len(Lab().collection.corpora)
    for old, new in (("Medical", "Notes"), ("Notes", "Medical")):
        change(workspace, old, name=new)
        assert len(Lab().collection.corpora) == count
    update(workspace, gates=(Gate("tokens_per_byte", corpus="Medical", max=9),))
    remove(workspace, "Medical")
    assert Lab().check(Recipe())["status"].tolist() == ["not measured"]
    update(workspace, gates=())
    workspace.update(lambda now: replace(now, samples=True))
    assert "Medical" in Lab().collection.corpora


@pytest.mark.cold
def test_a_probes_runs_outlive_a_rename(workspace, command, monkeypatch):
    def run(candidate, seed, *_):
        tokens = {name: tally.tokens for name, tally in candidate.scores.tallies.items()}
        return runs.Run(
            {name: count + seed for name, count in tokens.items()}, tokens, tokens, 1.0, "cpu"
        )

    monkeypatch.setattr(runs, "_run", run)
    monkeypatch.setattr(runs, "is_installed", lambda: True)
    command("add", PARALLEL / "English.txt", PARALLEL / "Hindi.txt")
    command("train", "--mix", "Hindi=5", "--save", "A")
    before = command("probe", "A", "--format", "json").rows
    change(workspace, "Hindi", name="Aaa")
    after = Lab().verdict("A").probe_rows
    assert [row["bits_per_byte_change"] for row in after] == [
        row["bits_per_byte_change"] for row in before.values()
    ]
    assert after[1]["corpus"] == "Aaa" and after[1]["finding"] == "worse"


def test_a_tabs_shares_follow_a_rename_and_a_link_tells_what_is_unknown():
    before = {name: Corpus(name, "x", id=name) for name in "abc"}
    now = {"z": Corpus("z", "x", id="a"), "b": before["b"], "a": Corpus("a", "y", id="a #2")}
    query = {"weight": ["a:3"], "lock": ["a", "b", "c"]}
    controls = link.from_query(query, before).following(before, now)
    assert controls.shares == pytest.approx({"z": 0.6, "b": 0.2, "a": 0.2})
    assert controls.locked == ("z", "b")
    assert link.weights_in(query, now) == ({"z": 3}, ["z", "b"], ["c"])


def test_only_keys_are_renamed_in_toml_and_only_in_their_own_table():
    text = "# a = 1\n[t.a]  # [a]\nnote = \"a.txt\"\n[u]\na = 1\n[v]\n'a' = 2\n[t.a.more]\nb = 3\n"
    inner = {"note": "a.txt", "more": {"b": 3}}
    old, new = ({"t": {key: inner}, "u": {"a": 1}, "v": {key: 2}} for key in ("a", "x y"))
    assert edited(text, old, new) == text.replace("t.a", 't."x y"').replace("'a'", '"x y"')


def test_a_corpus_that_takes_a_removed_ones_name_takes_nothing_else(workspace, command):
    command("add", PARALLEL / "English.txt", PARALLEL / "Hindi.txt")
    update(workspace, gates=(Gate("tokens_per_byte", corpus="Hindi", max=9),))
    old = id_of(workspace, "Hindi")
    remove(workspace, "Hindi")
    command("add", f"Hindi={PARALLEL / 'Thai.txt'}")
    assert Lab().check(Recipe())["status"].tolist() == ["not measured"]
    changing.remove(workspace, [old])
    with pytest.raises(LabError, match="removed meanwhile"):
        changing.change(workspace, [old], enabled=False)
    assert list(Lab().collection.corpora) == ["English", "Hindi"]


@pytest.mark.parametrize("then", ["off", "more text"])
def test_a_saved_candidate_is_described_by_todays_names(workspace, command, then):
    command("add", *(PARALLEL / f"{name}.txt" for name in ("English", "Hindi", "Thai")))
    command("train", "--mix", "Hindi=60", "--vocab-size", 400, "--save", "A")
    change(workspace, "Hindi", name="Hin")
    if then == "off":
        change(workspace, "Hin", enabled=False)
    else:
        command("add", f"Hin={SAMPLES / 'Legal.txt'}", "--append")
    said = command("check", "A").err
    shares = describe_mix({"Hin": 0.6, "English": 0.2, "Thai": 0.2})
    assert all(fact in said for fact in ("400 slots", "60% Hin", shares)) and "Hindi" not in said


@given(
    st.lists(st.integers(1, 50), min_size=5, max_size=5),
    st.permutations("abcd"),
    st.permutations("abcd"),
    st.sets(st.sampled_from("abcde"), max_size=3),
)
def test_corpora_that_go_and_come_back_in_any_order_get_their_shares(
    weights, going, coming, locked
):
    every = {name: Corpus(name, "x", id=name) for name in "abcde"}
    start = Controls(
        shares=mix.normalised(dict(zip(every, weights, strict=True))), locked=(*sorted(locked),)
    )
    controls, here = start, every
    for name in (*going[:1], *going[:1]) if locked else (*going, *coming):
        before, here = here, {n: c for n, c in every.items() if (n in here) != (n == name)}
        controls = controls.following(before, here)
        assert sum(controls.shares.values()) == pytest.approx(1)
        assert all(controls.shares[n] == pytest.approx(start.shares[n]) for n in controls.locked)
    assert (controls.shares, controls.locked) == (pytest.approx(start.shares), start.locked)


def test_a_link_of_250_corpora_is_short_and_exact_and_outlives_renames():
    draw = random.Random(0)
    names = [f"{'भाषा' * 14}{number}" for number in range(250)]
    corpora = {n: Corpus(n, "x", id=new_id(n), kind=draw.choice(KINDS)) for n in names}
    shares = mix.normalised({name: draw.random() ** 6 * (draw.random() > 0.02) for name in names})
    terms = tuple(f"{draw.random()}" for _ in range(400))
    controls = Controls(32000, shares, tuple(names[::2]), options={"keep_whole": terms})
    query = link.to_query(controls, corpora)
    assert len(urlencode(query, doseq=True)) < 6000
    renamed = {f"n{i}": replace(c, name=f"n{i}") for i, c in enumerate(corpora.values())}
    again = link.from_query(query, renamed, lambda _: link_options.as_json(controls.options))
    assert list(again.shares.values()) == pytest.approx(list(shares.values()), rel=1e-9, abs=0)
    assert again.locked == tuple(renamed)[::2]
    with pytest.raises(LabError, match="cut short"):
        link.from_query({"weights": [query["weights"][0][:-40]]}, corpora)


def test_version_2s_first_names_and_removed_names_become_ids(workspace, write):
    paths = {name: (PARALLEL / f"{name}.txt").as_posix() for name in ("English", "Thai")}
    write(
        "workspace/lab.toml",
        'version = 2\nsamples = true\nremoved = ["Tamil", "Old (removed)"]\n'
        f'[corpora.Web]  # Ours\npath = "{paths["English"]}"\nfirst_name = "eng"\n'
        f'[corpora.eng]\npath = "{paths["Thai"]}"\n'
        '[traffic]\nTamil = 10\n"Old (removed)" = 5\n'
        "[candidates.A]\nmix = { Tamil = 0, Web = 30 }\n"
        '[[gates]]\nmetric = "change"\ncorpus = "Tamil"\nmax = 1\n',
    )
    lab = Lab()
    assert [corpus.id for corpus in lab.settings.corpora.values()] == ["eng", "eng 2"]
    assert len(lab.collection.corpora) == 16 and "Tamil" not in lab.collection.corpora
    assert lab.settings.traffic == {"Tamil (removed)": 10, "Old (removed)": 5}
    assert lab.settings.recipes["A"].mix == {"Tamil (removed)": 0, "Web": 30}
    assert lab.check(Recipe())["status"].tolist() == ["not measured"]
    assert "[corpora.Web]  # Ours" in workspace.text()
