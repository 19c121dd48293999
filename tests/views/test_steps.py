"""The report's steps say what the verdict says."""

import re
from dataclasses import replace

import pytest
from support import PARALLEL, SAMPLES, lines, ready_made

from tokenizer_lab import Corpus, Lab, LabError, Recipe
from tokenizer_lab.adapting.steps import pruned
from tokenizer_lab.analysis.same_splits import same_split_rates
from tokenizer_lab.decision.budget import PRESETS, Budget
from tokenizer_lab.decision.evidence import Evidence, ReportOptions
from tokenizer_lab.decision.gates import DEFAULT_GATES, Gate
from tokenizer_lab.decision.policy import Policy
from tokenizer_lab.decision.sweep import most_moved_group
from tokenizer_lab.decision.verdict import verdict
from tokenizer_lab.metrics.table import gains_and_losses
from tokenizer_lab.views.report.report_steps import OWN, steps

ENGLISH = Corpus("English", PARALLEL / "English.txt")
CORPORA = [
    ENGLISH,
    Corpus("Hindi", PARALLEL / "Hindi.txt"),
    Corpus("Code", SAMPLES / "Code", kind="code"),
]


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    return Lab(CORPORA, workspace=tmp_path_factory.mktemp("steps"))


def made(lab, mix, options=None, **policy):
    judged = verdict(Policy(**policy), lab.resolver(Recipe(vocab_size=800, mix=mix)))
    return steps(Evidence.of(judged, options or ReportOptions()))


def told(lab, mix, **policy):
    return {n: " ".join([s["title"], *s["lines"]]) for n, s in made(lab, mix, **policy).items()}


def test_it_opens_on_the_users_limits_and_ends_on_the_saving_and_its_money(lab):
    prices = Budget(served_billions=100, price_per_million=2, currency="EUR")
    gates = [*DEFAULT_GATES, Gate("change", corpus="English", max=0.5)]
    shown = made(lab, {"Code": 70}, gates=gates, traffic={"Code": 90}, budget=prices)
    rows = {r["corpus"]: r for r in lab.compare(Recipe(vocab_size=800, mix={"Code": 70})).rows()}
    missed, own, *_ = shown["answer"]["limits"]
    assert (missed["sign"], own["sign"]) == ("✗", "✓")
    assert own["figure"] == f"English {rows['English']['change']:+.1%}, limit 50%"
    assert re.search(r"% fewer.*traffic.* [\d,]+ EUR less", shown["answer"]["overall"])
    assert shown["answer"]["overall"] in shown["advice"]["lines"]
    assert not re.search(r"\bpays?\b", str(shown))


def test_a_mix_is_named_by_one_share_only_where_that_says_it_all(lab):
    simple, uneven = made(lab, {"Code": 70}), made(lab, {"Code": 70, "Hindi": 25})
    assert ("70% Code" in simple["answer"]["asked"], "mix" in simple) == (True, False)
    assert "70%" not in uneven["answer"]["asked"]
    bars = {name: text for name, _, text, _ in uneven["mix"]["data"]["bars"]}
    assert bars == {"Code": "70%", "Hindi": "25%", "English": "5%"}


def test_the_user_chooses_the_title_the_languages_and_a_sentence(samples):
    options = ReportOptions("For the board", ("Swahili",), "def hello(): pass")
    shown = made(samples, {"Code": 70}, options)
    assert shown["answer"]["asked"] == "For the board"
    assert "Swahili" in [bar[0] for bar in shown["answer"]["data"]["bars"]]
    count = len(samples.train(Recipe(vocab_size=800, mix={"Code": 70})).encode(options.sentence))
    labels = [each["label"] for each in shown["tokens"]["sentences"]]
    assert labels[0] == f"{OWN}: {count} tokens"
    assert [label.split(":")[0] for label in labels[1:]] == ["English", "Swahili"]
    with pytest.raises(LabError, match='"Swahili"'):
        samples.report(Recipe(), ReportOptions(featured=["Swahli"]))


def test_a_lowered_share_is_the_one_in_question(lab):
    report = told(lab, {"Hindi": 2}, gates=[])
    assert re.search(r"\b2% Hindi .*less than \d", report["traffic"])


def test_one_corpus_to_train_on_has_no_share_to_move():
    lab = Lab([ENGLISH, Corpus("Tamil", held_out=PARALLEL / "Tamil.txt")])
    assert list(told(lab, {})) == ["answer", "tokens", "slots", "model", "advice"]


def test_a_devices_limits_stand_beside_what_the_model_takes(lab):
    budget = replace(PRESETS["Phone"], max_first_token_ms=1000, max_reply_ms=None)
    limits = made(lab, {"Hindi": 40}, gates=[], budget=budget)["answer"]["limits"]
    assert limits[0]["figure"] == "401 MB, limit 500 MB"
    assert re.search(r"\d ms, limit 1,000 ms", limits[1]["figure"])


def test_traffic_that_nobody_gave_is_called_an_example(lab):
    assert re.search(r"33\.3%.*example", told(lab, {"Code": 70})["traffic"])
    assert "example" not in told(lab, {"Code": 70}, traffic={"Code": 20})["traffic"]


def test_a_share_gets_no_credit_for_what_a_larger_size_does(lab):
    smaller, same = (
        told(lab, {"Code": 70}, pinned=lab.resolver(Recipe(vocab_size=size)))["answer"]
        for size in (500, 800)
    )
    assert re.findall(r"\b[58]00\b", smaller) == ["800", "500"]
    assert "800" not in same


def test_every_group_gets_a_bar_and_a_limit_names_its_group(write):
    names = sorted(path.stem for path in PARALLEL.glob("*.txt"))
    corpora = [
        Corpus(f"{name} {half}", write(f"{name}{half}.txt", text), group=f"G{number % 9}")
        for number, name in enumerate(names)
        for half, text in enumerate(["\n".join(lines(name)[start::2]) for start in (0, 1)])
    ]
    gates = [Gate("change", corpus="group:G0", max=9), Gate("unknown_rate", max=0.001)]
    traffic = {"Arabic 0": 30} | {each.name: 5 for each in corpora if each.group == "G0"}
    answer = made(Lab(corpora), {"group:G0": 60}, gates=gates, traffic=traffic)["answer"]
    assert re.search(r"30% Arabic 0, 20% G0 text, and 2.6% .* 19 ", answer["basis"])
    assert sorted(bar[0][:2] for bar in answer["data"]["bars"]) == [f"G{n}" for n in range(9)]
    on_group, on_all = answer["limits"]
    assert "4 G0" in on_group["name"]
    rows = Lab(corpora).compare(Recipe(vocab_size=800, mix={"group:G0": 60})).rows()
    assert gains_and_losses(rows)[1][0]["corpus"] in answer["basis"]  # No average hides it.
    assert on_all["figure"].startswith("0.00%")  # No corpus is the worst where all are equal.


def test_against_a_ready_made_baseline_the_subject_is_the_share_farthest_from_equal(samples):
    pinned = ready_made(samples, samples.train(Recipe(vocab_size=800)))
    candidate = samples.resolver(Recipe(vocab_size=800, mix={"Thai": 0, "Code": 8}))
    assert most_moved_group(candidate, pinned) == "Thai"


def test_the_answer_says_what_traffic_it_assumes_for_the_texts_that_were_not_named(lab):
    basis = made(lab, {"Code": 70}, traffic={"Code": 90})["answer"]["basis"]
    assert re.findall(r"[\d.]+%", basis) == ["90%", "5%"]


def test_a_shrunk_tokenizers_answer_gives_the_memory_saved_and_the_lines_that_change(lab):
    base = ready_made(lab, lab.train(Recipe(vocab_size=1500)))
    shrunk = pruned(base, lab.engine, dict.fromkeys(lab.collection.corpora, 1 / 3), 900)
    budget = Budget(body_millions=1e-6, width=100_000, kv_bytes_per_token=0)  # Embeddings only.
    shown = steps(Evidence.of(verdict(Policy(budget=budget), shrunk), ReportOptions()))
    changed = 1 - min(same_split_rates(shrunk).values())
    assert re.findall(r"[\d.]+%", shown["answer"]["basis"]) == ["40%", f"{changed:.1%}"]


def test_a_space_that_is_no_token_gets_no_box(lab):
    pinned = ready_made(lab, lab.train(Recipe(algorithm="wordpiece", vocab_size=800)))
    evidence = Evidence.of(verdict(Policy(), pinned), ReportOptions(sentence="the news is in"))
    boxes = steps(evidence)["tokens"]["sentences"][0]["html"].count('<span class="token')
    assert boxes == len(pinned.tokenizer.encode("the news is in"))
