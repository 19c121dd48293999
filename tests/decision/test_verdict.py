import json
import re
from dataclasses import replace

import pytest
from support import PARALLEL, SAMPLES, lines, ready_made, sample

from tokenizer_lab import Corpus, Lab, Recipe
from tokenizer_lab.analysis.cautions import cautions
from tokenizer_lab.candidates.candidate import Candidate
from tokenizer_lab.decision.budget import PRESETS, Budget
from tokenizer_lab.decision.downstream import Slice
from tokenizer_lab.decision.gates import Check, Gate, Measure, Status
from tokenizer_lab.decision.next_step import Action, next_step
from tokenizer_lab.decision.policy import Policy
from tokenizer_lab.decision.trial import trial
from tokenizer_lab.decision.verdict import Outcome
from tokenizer_lab.decision.verdict import verdict as verdict_on
from tokenizer_lab.probe.results import Effect
from tokenizer_lab.tokenizer import Caution, Concern
from tokenizer_lab.tokenizer.backends.hugging_face import JsonTokenizer
from tokenizer_lab.tokenizer.readable import visible
from tokenizer_lab.training.library_trainers import SentencePieceBpe
from tokenizer_lab.views.common.caution_words import caution_sentences
from tokenizer_lab.views.decide import policy_tables, verdict_words
from tokenizer_lab.views.decide.checks import reasons
from tokenizer_lab.views.decide.gate_chart import gate_chart

# A model so small that 2,048 tokens suit it, and a baseline that is easy to beat.
TINY = Budget(body_millions=1, width=128)
HEAVY = Recipe(mix={"Code": 70})


def easy(lab, **more):
    return Policy(budget=TINY, pinned=lab.resolver(Recipe(vocab_size=400)), **more)


@pytest.mark.parametrize("size", [300, 4000])
def test_a_tokenizer_against_itself_passes_no_relative_gate(samples, size):
    judged = verdict_on(Policy(), Candidate(samples.engine, Recipe(vocab_size=size)))
    statuses = {(check.gate.metric, check.status) for check in judged.trial.checks}
    assert statuses == {
        ("change", Status.NOT_MEASURED),
        ("traffic_cost", Status.NOT_MEASURED),
        ("unknown_rate", Status.PASS),
    }
    assert (judged.outcome, next_step(judged).action) == (Outcome.UNKNOWN, Action.PIN)


def test_the_same_tokenizer_is_known_under_any_description(samples):
    renamed = Recipe(mix=HEAVY.mix, special_tokens=("<a>", "<b>", "<c>", "<d>"))
    for pinned, same in (
        (ready_made(samples, samples.train(HEAVY)), True),
        (renamed, True),
        (Recipe(), False),
    ):
        assert (
            verdict_on(
                Policy(pinned=samples.resolver(pinned)), Candidate(samples.engine, HEAVY)
            ).trial.is_baseline
            is same
        )


def test_check_says_what_to_pin_and_pinning_is_one_command(command, tmp_path):
    command("train", "--save", "Even")
    command("train", "--vocab-size", 1000, "--out", tmp_path / "today")
    before = command("check", "Even", "--format", "json")
    assert (before.code, "tokenizer-lab pin" in before.err) == (1, True)
    assert {r["value"] for r in json.loads(before.out) if r["metric"] == "change"} == {None}
    assert command("pin", tmp_path / "today").code == 0
    after = command("check", "Even")
    against = verdict_words.measured_against(Lab().verdict("Even").trial)
    assert re.search("today.*BPE.*1,000", against)
    assert (after.code, against in after.err) == (0, True)
    command("pin", tmp_path / "today")
    command("pin", "equal")
    assert (list(Lab().settings.saved), Lab().settings.baseline) == (["Even", "today"], None)


def test_a_sound_tokenizer_of_the_right_size_is_told_only_that_its_baseline_is_smaller(samples):
    judged = verdict_on(easy(samples), Candidate(samples.engine, Recipe(vocab_size=2048)))
    assert (judged.outcome, len(verdict_words.advice(judged))) == (Outcome.CONTINUE, 1)
    assert [caution.concern for caution in judged.cautions] == [Concern.OTHER_SIZE]
    assert next_step(judged).action is Action.EXPORT


@pytest.mark.parametrize(
    ("options", "concern", "fact"),
    [
        ({"vocab_size": 500}, None, "2,048"),
        ({"mix": {"Legal": 0}}, Concern.SERVED_UNTRAINED, "Legal"),
        ({"vocab_size": 200_000}, Concern.MERGES_RAN_OUT, "200,000"),
        ({"mix": {"Legal": 90}, "vocab_size": 4000}, Concern.MEMORISED, "Legal"),
        ({"algorithm": "wordpiece"}, Concern.UNKNOWN_TOKENS, "<unk>"),
    ],
)
def test_advice_is_never_a_second_verdict(samples, options, concern, fact):
    policy = easy(samples, gates=[Gate("change", max=9)])
    judged = verdict_on(policy, Candidate(samples.engine, Recipe(**{"vocab_size": 2048} | options)))
    if concern:
        [said] = caution_sentences(each for each in judged.cautions if each.concern is concern)
    else:
        assert judged.size_advice.size_to_take == 2048
        said = verdict_words.advice_on_size(judged)
    assert fact in said
    assert said in verdict_words.advice(judged)
    assert judged.trial.holds
    assert verdict_words.headline(judged).startswith("Verdict: continue")
    assert next_step(judged).action is Action.EXPORT


def test_the_command_and_the_report_give_the_verdict_in_the_same_words(command):
    command("add", PARALLEL / "English.txt", PARALLEL / "Thai.txt")
    command("train", "--vocab-size", 600, "--mix", "English=90", "--save", "A")
    headline = verdict_words.headline(Lab().verdict("A"))
    assert re.findall("Verdict.*", command("check", "A").err) == [headline]
    assert set(re.findall("Verdict[^<]*", command("report", "A").out)) == {headline}


def test_an_export_is_judged_with_the_cautions_of_its_recipe(command, tmp_path):
    command("train", "--vocab-size", 200_000, "--out", tmp_path / "large")
    judged = Lab().verdict(tmp_path / "large")
    [caution] = [each for each in judged.cautions if each.concern is Concern.MERGES_RAN_OUT]
    reached, asked = caution.figures
    assert reached < asked == 200_000
    assert re.search(f"BPE.*{reached:,}.*200,000", command("check", tmp_path / "large").err)


def test_a_warning_sign_comes_with_what_is_lost(samples):
    [unknown] = cautions(ready_made(samples, samples.train(Recipe(algorithm="wordpiece"))))
    text, again = unknown.example
    assert (text in sample(unknown.corpora[0]), "<unk>" in again) == (True, True)
    spec = samples.train().spec | {"normalizer": {"type": "Lowercase"}}
    [changed] = cautions(samples.resolver(JsonTokenizer(json.dumps(spec).encode())))
    text, again = changed.example
    assert text.lower() == again != text
    for caution in (unknown, changed):
        [said] = caution_sentences([caution])
        assert caution.corpora[0] in said
        assert all(visible(text) in said for text in caution.example)


def test_traffic_cost_is_not_measured_where_a_corpus_has_too_few_passages(write):
    short = Corpus("Short", PARALLEL / "Thai.txt", held_out=write("short.txt", lines("Thai")[0]))
    lab, recipe = (
        Lab([Corpus("English", PARALLEL / "English.txt"), short]),
        Recipe(mix={"English": 70}),
    )
    for traffic, status in (({"Short": 10}, Status.NOT_MEASURED), ({"English": 100}, Status.PASS)):
        judged = verdict_on(
            Policy(traffic=traffic, gates=[Gate("traffic_cost", max=0)]),
            Candidate(lab.engine, recipe),
        )
        assert (judged.trial.checks[0].status, bool(judged.trial.traffic.interval)) == (
            status,
            status is Status.PASS,
        )


@pytest.mark.parametrize(
    ("metric", "limit", "value", "shown"),
    [
        ("memory_mb", 500, 500.04, ["500 MB", "500.04 MB"]),
        ("memory_mb", 499.5, 502, ["499.5 MB", "502.0 MB"]),
        ("traffic_cost", 0, 0.00002, ["0%", "+0.002%"]),
        ("traffic_cost", 0.0425, 0.0426, ["4.25%", "+4.26%"]),
    ],
)
def test_a_figure_is_told_from_its_limit(metric, limit, value, shown):
    [reason] = reasons([Check(Gate(metric, max=limit), Measure(None, value))])
    assert re.findall(r"\+?[\d.]+(?: MB|%)", reason) == shown


def test_a_premium_needs_the_same_lines():
    english, hindi = PARALLEL / "English.txt", PARALLEL / "Hindi.txt"
    corpora = [
        Corpus("English", english, parallel="set"),
        Corpus("Spanish", PARALLEL / "Spanish.txt", parallel="set"),
        Corpus("Hindi", SAMPLES / "Legal.txt", held_out=hindi, parallel="set"),
    ]
    lab = Lab(corpora)
    assert lab.score(Recipe())["premium"].isna().tolist() == [False, False, True]
    unaligned = Caution(Concern.UNALIGNED, ["Hindi"])
    assert unaligned in cautions(Candidate(lab.engine, Recipe()))
    assert "Hindi" in caution_sentences([unaligned])[0]
    judged = verdict_on(Policy(gates=[Gate("premium", max=9)]), Candidate(lab.engine, Recipe()))
    assert (judged.trial.checks[0].measure.corpus, judged.trial.checks[0].status) == (
        "Hindi",
        Status.NOT_MEASURED,
    )


@pytest.mark.cold
def test_sentencepiece_bpe_says_when_it_thins_its_words(samples, monkeypatch):
    monkeypatch.setattr(SentencePieceBpe, "table_bytes", 100_000)
    recipe = Recipe(algorithm="sentencepiece-bpe", vocab_size=1234)
    [thinned] = [c for c in cautions(samples.resolver(recipe)) if c.concern is Concern.THINNED]
    assert thinned.corpora[0] in caution_sentences([thinned])[0]


def test_money_appears_only_with_a_volume_a_price_and_a_currency(samples):
    def rows(**given):
        tried = trial(
            Policy(traffic={"Thai": 100}, budget=Budget(**given)), samples.resolver(HEAVY)
        )
        return {row["estimate"]: row for row in policy_tables.cost_rows(tried)}

    prices = {"served_billions": 2, "price_per_million": 5, "currency": "EUR"}
    change = samples.score(HEAVY, baseline=Recipe()).set_index("corpus")["change"]["Thai"]
    priced = rows(**prices, gpu_hour_price=2.5)
    assert priced["Serving, EUR a year"]["difference"] == f"+{10_000 * change:,.0f}"
    money = 6 * (7e9 + 4000 * 4096) * 1e12 * (1 + change) / 400e12 / 3600 * 2.5
    assert priced["Training, EUR"]["this tokenizer"] == f"{money:,.0f}"
    assert priced["Memory, MB"]["this tokenizer"] == "15,139"
    for other in (*({name: None} for name in prices), {"max_memory_mb": 500}):
        assert [*rows(**prices | other)] == [*rows()] == [*priced][:4]


def test_a_released_gate_on_training_cost_keeps_its_price(workspace):
    workspace.root.mkdir(exist_ok=True)
    workspace.file.write_text('version = 1\n[[gates]]\nmetric = "training_cost"\nmax = 1e6\n')
    [value] = Lab().check(Recipe())["value"]
    assert value == pytest.approx(6 * (7e9 + 4000 * 4096) * 1e12 / 400e12 / 3600 * 2.5)


def test_a_probe_and_scores_show_without_a_gate(samples):
    judged = verdict_on(Policy(), samples.resolver(HEAVY))
    probed = [{"corpus": "Hindi", "finding": Effect.WORSE, "bits_per_byte_change": 0.1}]
    scored = [Slice("Thai", "chrF", 40, 42, -2, 0.1)]
    shown = replace(judged, probe_rows=probed, downstream_rows=scored)
    assert verdict_words.headline(shown) == verdict_words.headline(judged)
    on_the_probe, on_the_scores, *_ = verdict_words.other_advice(shown)
    assert {"worse", "Hindi"} <= set(re.findall(r"\w+", on_the_probe))
    assert {"chrF", "falls", "2", "Thai"} <= set(re.findall(r"\w+", on_the_scores))


@pytest.mark.parametrize(
    "recipe",
    [
        HEAVY,
        Recipe(mix=dict.fromkeys(["Thai", "Tamil", "Legal"], 0)),
        Recipe(vocab_size=30_000, mix={"Code": 30, "Thai": 20, "Hindi": 9}),
    ],
)
def test_no_sentence_lists_more_than_two_corpora_or_speaks_of_what_was_not_given(samples, recipe):
    judged = verdict_on(Policy(), samples.resolver(recipe))
    said = [
        verdict_words.headline(judged),
        *verdict_words.reasons(judged),
        *verdict_words.advice(judged),
    ]
    text = " ".join([*said, verdict_words.measured_against(judged.trial)])
    for sentence in text.split(". "):
        assert sum(name in sentence for name in samples.collection.corpora) <= 2, sentence
    assert not re.search("your traffic|roll back", text, re.IGNORECASE)


def test_a_preset_keeps_the_users_prices():
    mine = Budget(price_per_million=3).with_preset(PRESETS["70B model"])
    assert (mine.price_per_million, mine.width) == (3, 8192)
    for name, billions in (("1B model", 1.2), ("8B model", 8), ("70B model", 70.5)):
        parameters = PRESETS[name].body_millions * 1e6 + PRESETS[name].embedding_parameters(128_256)
        assert parameters / 1e9 == pytest.approx(billions, abs=0.06)


def test_the_gate_chart_draws_failures_first_and_to_scale():
    gate = Gate("change", max=0.05)
    checks = [
        Check(gate, Measure("<b>Thai", 0.1, (0.08, 0.12))),
        Check(gate, Measure("Code", 0.0, (-0.01, 0.01))),
    ]
    html = gate_chart(checks)
    edge, (failed, passed) = (
        list(map(float, re.findall(f'"{kind}" style="left: ([\\d.]+)', html)))
        for kind in ("edge", "dot")
    )
    assert edge[0] == pytest.approx((failed + passed) / 2, abs=0.02)
    assert html.index("&lt;b&gt;Thai") < html.index("Code")
