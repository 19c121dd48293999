"""An edit never changes a verdict without saying so."""

import json
import random
import re
from dataclasses import replace

import pytest
from support import PARALLEL, change, remove, sample

from tokenizer_lab import Lab, LabError, Recipe
from tokenizer_lab.candidates.resolve import Saved
from tokenizer_lab.decision.budget import PRESETS
from tokenizer_lab.decision.downstream import Downstream
from tokenizer_lab.decision.gates import Gap, Gate
from tokenizer_lab.recipe.selection import Roster
from tokenizer_lab.tokenizer.caution import Concern
from tokenizer_lab.views.decide.checks import reasons, to_measure
from tokenizer_lab.workspace import edits

COMMENTED = """version = 3  # one
[corpora.English]
path = "English.txt"

# two
[corpora.Hindi]  # three
path = "Hindi.txt"  # four

[candidates.A]  # five
vocab_size = 500
mix = { Hindi = 70 }  # six

[candidates.B]
mix.Hindi = 60  # seven

[candidates."C"]  # eight
[candidates."C".mix]
"Hindi" = 50  # nine

[traffic]
Hindi = 90  # ten
English = 10

[[gates]]  # eleven
metric = "change"
corpus = "Hindi"  # twelve
max = 0.05

[[gates]]
metric = "traffic_cost"  # thirteen
max = 0
"""


@pytest.fixture
def own(command, write):
    command("add", *(write(f"{n}.txt", sample(n)) for n in ("English", "Hindi", "Thai")))
    command("train", "--mix", "English=60", "--mix", "Thai=0", "--save", "A")


def update(workspace, **fields):
    workspace.update(lambda now: replace(now, **fields))


def test_renames_keep_every_comment_where_it_was(workspace, write):
    write("workspace/lab.toml", COMMENTED)
    change(workspace, "Hindi", name="हिन्दी text")
    workspace.update(lambda now: edits.rename_tokenizer(now, "C", "D"))
    expected = COMMENTED.replace('"Hindi"', "Hindi").replace("Hindi", '"हिन्दी text"')
    expected = expected.replace("# four\n\n", '# four\nid = "Hindi"\n\n')
    assert workspace.text() == expected.replace('"हिन्दी text".txt', "Hindi.txt").replace('"C"', "D")


def test_editing_one_gate_keeps_the_comments_of_the_others(workspace, write):
    write("workspace/lab.toml", COMMENTED)
    first, second = workspace.settings().gates
    for gates in ((first, Gate("premium", max=2), second), (Gate("lossless", min=1), second)):
        update(workspace, gates=gates)
        assert (workspace.settings().gates, "# thirteen" in workspace.text()) == (gates, True)


@pytest.mark.parametrize("how", ["switch off", "remove"])
@pytest.mark.parametrize(
    "fields",
    [
        {"gates": (Gate("change", corpus="Thai", max=0.05),)},
        {"gates": (Gate("traffic_cost", max=0),), "traffic": {"Thai": 30, "English": 70}},
    ],
)
def test_a_gate_outlives_its_corpus_as_not_measured(own, workspace, command, how, fields):
    update(workspace, **fields)
    assert Lab().check("A")["status"].tolist() == ["fail"]
    if how == "remove":
        remove(workspace, "Thai")
    else:
        change(workspace, "Thai", enabled=False)
    result = command("check", "A", "--format", "json")
    assert (result.code, [row["status"] for row in json.loads(result.out)]) == (1, ["not measured"])
    [check] = Lab().verdict("A").trial.checks
    assert check.measure.gap is Gap.CORPUS_OFF
    assert "removed" in to_measure(check) and to_measure(check) in result.err
    assert list(workspace.settings().traffic.values()) == list(fields.get("traffic", {}).values())


def test_every_score_of_one_tokenizer_counts_whatever_it_is_called(own, workspace, command):
    command("train", "--mix", "English=60", "--mix", "Thai=0", "--save", "B")
    command("train", "--mix", "English=50", "--save", "Other")
    scores = [Downstream(n, "Hindi", "chrF", s) for n, s in (("A", 50), ("B", 10), ("Other", 5))]
    update(workspace, downstream=tuple(scores), gates=(Gate("downstream_score", min=30),))
    lab = Lab()
    for source in ("A", "B", lab.settings.recipes["A"]):
        assert lab.check(source)[["value", "status"]].values.tolist() == [[10, "fail"]]


def test_task_names_match_in_any_case_and_a_score_can_be_deleted(own, workspace):
    scores = (Downstream("A", "Hindi", "chrF", 41), Downstream("Equal shares", "Hindi", "CHRF", 40))
    update(workspace, downstream=scores, gates=(Gate("downstream_gain", task="chrf", min=0),))
    assert Lab().check("A")["value"].tolist() == [1]
    newer = Downstream("A", "Hindi", "ChrF", 38)
    workspace.update(lambda now: edits.add_downstream(now, [newer]))
    assert Lab().check("A")["value"].tolist() == [-2]
    workspace.update(lambda now: edits.remove_downstream(now, [newer]))
    assert workspace.settings().downstream == scores[1:]


def test_a_default_size_that_changes_is_announced(command):
    assert re.search("4,000.* 1,000", command("add", PARALLEL / "English.txt").err)
    assert "1,000" not in command("add", PARALLEL / "Spanish.txt").err


@pytest.mark.parametrize("seed", range(5))
def test_any_order_of_edits_is_on_disk_and_keeps_the_first_comment(workspace, write, seed):
    write("workspace/lab.toml", COMMENTED)
    draw = random.Random(seed)
    gates = [
        Gate("change", max=0.1),
        Gate("premium", corpus="English", max=2),
        Gate("lossless", min=1),
    ]
    for number in range(40):
        now, name = workspace.settings(), f"n.{number}"
        corpus, saved = draw.choice(list(now.corpora)), draw.choice([*now.saved, None])
        scores = [Downstream("A", corpus, task, number) for task in draw.sample("xyz", 2)]
        changes = (
            [
                replace(now, gates=tuple(draw.sample(gates, draw.randrange(4)))),
                replace(now, traffic={n: number for n in now.corpora if draw.random() < 0.6}),
                replace(now, budget=draw.choice(list(PRESETS.values())), baseline=saved),
                edits.change_corpora(
                    now, [replace(now.corpora[corpus], name=name)], Roster({}, str)
                ),
                edits.add_tokenizer(
                    now, name, Saved(Recipe(mix={corpus: 5}), trained_on={corpus: "x"})
                ),
                edits.rename_tokenizer(now, saved, name),
                edits.remove_tokenizer(now, saved),
                edits.add_downstream(now, scores),
                edits.remove_downstream(now, now.downstream[::2]),
            ]
            if saved
            else [edits.add_tokenizer(now, name, Saved(Recipe()))]
        )
        wanted = draw.choice(changes)
        workspace.update(lambda _, wanted=wanted: wanted)
        assert (workspace.settings(), "# one" in workspace.text()) == (wanted, True)


@pytest.mark.parametrize("traffic", [{"English": 80}, {"kind:language": 100}])
@pytest.mark.parametrize("how", ["switch off", "remove"])
def test_traffic_that_a_corpus_had_unnamed_stays_its_own(own, workspace, command, how, traffic):
    update(workspace, traffic=traffic, gates=(Gate("traffic_cost", max=0),))
    share = Lab().policy.traffic_shares(Lab().engine)["Thai"]
    if how == "remove":
        remove(workspace, "Thai")
    else:
        change(workspace, "Thai", enabled=False)
    assert workspace.settings().traffic[
        "Thai (removed)" if how == "remove" else "Thai"
    ] == pytest.approx(100 * share)
    assert Lab().check("A")["status"].tolist() == ["not measured"]


def test_a_kind_keeps_a_member_that_is_switched_off_by_hand(own, workspace, command):
    thai = replace(workspace.settings().corpora["Thai"], kind="domain", enabled=False)
    update(
        workspace,
        traffic={"kind:domain": 60},
        corpora=workspace.settings().corpora | {"Thai": thai},
    )
    result = command("optimize")
    [cost] = [c for c in Lab().verdict("A").trial.checks if c.gate.metric == "traffic_cost"]
    assert (result.code, cost.measure.gap) == (1, Gap.CORPUS_OFF)
    assert reasons([cost])[0] in result.err
    assert Lab().policy.has_traffic


def test_an_export_from_other_text_says_so(own, command, write, tmp_path):
    command("export", "A", "--out", tmp_path / "out")
    write("Hindi.txt", sample("Tamil"))
    judged = Lab().verdict(tmp_path / "out")
    assert Concern.OTHER_TEXT in [each.concern for each in judged.cautions]


def test_scores_must_agree_on_their_direction_and_cover_the_baselines_tasks(own, workspace):
    before = [Downstream("Equal shares", name, "WER", 10, False) for name in ("Hindi", "Thai")]
    update(workspace, downstream=tuple(before), gates=(Gate("downstream_gain", min=0),))
    with pytest.raises(LabError, match=r'"A".*higher_is_better'):
        workspace.update(
            lambda now: edits.add_downstream(now, [Downstream("A", "Hindi", "wer", 30)])
        )
    workspace.update(lambda now: edits.add_downstream(now, [replace(before[0], candidate="A")]))
    assert Lab().check("A")["status"].tolist() == ["not measured", "pass"]
    Lab().saver.pin(replace(Lab().resolver(Recipe()), name="The same equal shares"))
    assert Lab().check("A")["status"].tolist() == ["not measured", "pass"]
