"""A name is only a name."""

import random
from dataclasses import replace

import pytest
from support import PARALLEL, SAMPLES, change, remove, sample

from tokenizer_lab import Corpus, Lab, LabError, Recipe
from tokenizer_lab.decision.downstream import Downstream
from tokenizer_lab.decision.gates import DEFAULT_GATES, Gate
from tokenizer_lab.probe import runs
from tokenizer_lab.ui import link
from tokenizer_lab.workspace import intake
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
    tables = [table.assign(corpus=table["corpus"].map(places)) for table in tables]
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
    with pytest.raises(LabError, match="a kind or a group"):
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
    controls = link.read(query, before).following(before, now)
    assert controls.shares == pytest.approx({"z": 0.6, "b": 0.2, "a": 0.2})
    assert controls.locked == ("z", "b")
    assert link.weights_in(query, now) == ({"z": 3}, ["z", "b"], ["c"])


def test_only_keys_are_renamed_in_toml_and_only_in_their_own_table():
    text = "# a = 1\n[t.a]  # [a]\nnote = \"a.txt\"\n[u]\na = 1\n[v]\n'a' = 2\n[t.a.more]\nb = 3\n"
    inner = {"note": "a.txt", "more": {"b": 3}}
    old, new = ({"t": {key: inner}, "u": {"a": 1}, "v": {key: 2}} for key in ("a", "x y"))
    assert edited(text, old, new) == text.replace("t.a", 't."x y"').replace("'a'", '"x y"')
