import json
import re
from dataclasses import replace
from html.parser import HTMLParser

import pandas as pd
import pytest
from support import PARALLEL

from tokenizer_lab import Corpus, Lab, LabError, Recipe
from tokenizer_lab.candidates.candidate import Candidate
from tokenizer_lab.decision.downstream import Downstream
from tokenizer_lab.decision.gates import DEFAULT_GATES
from tokenizer_lab.decision.policy import Policy
from tokenizer_lab.decision.verdict import verdict as verdict_on
from tokenizer_lab.recipe.conventions import Conventions
from tokenizer_lab.tokenizer import readable
from tokenizer_lab.ui.state import link
from tokenizer_lab.ui.state.controls import Controls
from tokenizer_lab.ui.state.link_options import packed
from tokenizer_lab.views.common import lines, provenance, style, tokens
from tokenizer_lab.views.decide import policy_tables, probe_chart
from tokenizer_lab.views.explore import change_charts, compare_grids
from tokenizer_lab.workspace import intake

MARKUP = "<img src=x><s>%{y}"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.text += data


def row(name, change, spread=0.01):
    return {
        "corpus": name,
        "change": change,
        "change_low": change - spread,
        "change_high": change + spread,
        "unknown_rate": 0,
        "lossless": True,
    }


def test_a_grid_keeps_users_text_as_text_and_flags_lost_text():
    rows = [row("007", -0.2), row(MARKUP, 0.3), row("Lossy", 0.1) | {"unknown_rate": 0.5}]
    page = Page(change_charts.change_bars(rows))
    assert page.text.endswith(f"{MARKUP}+30.0%007−20.0%Lossy+10.0% ⚠")
    assert not page.tags & {"img", "s"}


def test_curves_name_the_extremes_and_leave_the_rest_grey():
    curves = {MARKUP: [9, 3], "b": [9, 5], "c": [9, 6], "d": [9, 8]}
    named = {"d": style.WORSE, MARKUP: style.BETTER}
    figure = lines.chart([1000, 2000], curves, named, ".2f", xaxis={}, yaxis={"range": [0, 10]})
    colours = {trace.name: trace.line.color for trace in figure.data}
    safe = "&lt;img src=x&gt;&lt;s&gt;%&#123;y}"
    assert colours == {safe: style.BETTER, "b": style.FAINT, "c": style.FAINT, "d": style.WORSE}
    assert [note.text for note in figure.layout.annotations][::2] == ["d", "2 others"]


def test_coverage_is_coloured_by_its_own_level():
    table = pd.DataFrame({"tokenizer": ["a", "b", "c"], "script": "Han", "coverage": [1, 0.991, 0]})
    inks = re.findall("--ink: (#\\w+)", compare_grids.coverage(table))
    assert inks == [style.BETTER, style.BETTER, style.WORSE]


def test_the_probes_chart_leaves_out_a_name_that_would_cover_a_dot():
    bits = {f"bits_per_byte_change{end}": 0.05 for end in ("", "_low", "_high")}
    bits["finding"] = None
    rows = [row("Thai", 0.2) | bits, row("Tamil", 0.21) | bits, row("Code", -0.2) | bits]
    dots = probe_chart.tokens_against_bits(rows).data[0]
    assert (dots.text, dots.hovertext[0]) == (("", "Tamil", "Code"), "Thai")


def test_the_reports_gates_list_all_trouble_and_the_closest_pass(samples):
    judged = verdict_on(Policy(), Candidate(samples.engine, Recipe(mix={"Code": 70})))
    rows = policy_tables.brief_gate_rows(judged.trial.checks)
    passing = [check for check in judged.trial.checks if check.passes]
    assert len(rows) == len(judged.trial.checks) - len(passing) + 2
    changes = [check.measure for check in passing if check.gate.metric == "change"]
    closest = max(changes, key=lambda measure: measure.value)
    assert re.match(rf"{closest.corpus}\D+{len(changes)}\b", rows[-2]["corpus"])


def test_tokens_show_whitespace_and_a_broken_character_once(samples):
    text = f"a\t ᚠ\n{MARKUP}"
    page = Page(tokens.tokens_html(readable.groups(text, readable.split(samples.train(), text))))
    assert (page.text.count("ᚠ"), "9A | A0" in page.text) == (1, True)
    assert set("⇥␣↵") <= set(page.text)
    assert not page.tags & {"img", "s"}


def test_a_token_that_spans_words_is_marked_and_explained(samples):
    for algorithm in ("bpe", "superbpe"):
        tokenizer = samples.train(Recipe(algorithm=algorithm, mix={"English": 80}))
        groups = readable.grouped(tokenizer, "One of the best, in the end")
        marks = (
            ' spans"' in tokens.tokens_html(groups),
            "spans words" in tokens.key(groups, ids=False),
        )
        assert marks == (algorithm == "superbpe",) * 2


def test_marks_and_arabic_letters_stay_readable_when_cut():
    groups = [
        readable.Group(text, [readable.Token(1, text, 0, 0, False)], 0)
        for text in ("க", "்", "ก", "ิ", "ب", "ا", "ب")
    ]
    html = tokens.tokens_html(groups, ids=False)
    assert Page(html).text == "க்ก◌ิب\u200d\u200dاب"
    assert html.count('<span dir="rtl">') == 1


def test_gates_survive_the_editor():
    rows = policy_tables.editable_gates(DEFAULT_GATES)
    assert rows[0]["max"] == 5
    assert (
        policy_tables.edited_gates([*rows, dict.fromkeys(rows[0], float("nan"))]) == DEFAULT_GATES
    )


def test_the_report_is_self_contained_and_keeps_users_text_as_text(workspace):
    corpora = [Corpus(MARKUP, PARALLEL / "Hindi.txt"), Corpus("English", PARALLEL / "English.txt")]
    recipe, scores = Recipe(mix={"English": 90}), (Downstream("<b>A", MARKUP, "<i>chrF", 41.5),)
    intake.register(workspace, corpora, keep_samples=False)
    Lab().saver.save("<b>A", Lab().resolver(recipe))
    workspace.update(lambda now: replace(now, downstream=scores))
    lab = Lab()
    page = Page(lab.report("<b>A"))
    assert not page.tags & {"img", "s", "link"}
    assert MARKUP not in lab.report("<b>A")
    assert not page.attributes & {"src", "href"}
    change = lab.score(recipe, baseline=Recipe())["change"][0]
    for part in (f"{MARKUP} ({change:+.1%})", "<i>chrF", lab.train(recipe).digest):
        assert part in page.text
    assert re.search('class="asked">[^<]*90% English', lab.report("<b>A"))


def linked(lab, controls, **more):
    corpora = lab.collection.corpora
    return link.from_query(json.loads(json.dumps(link.to_query(controls, corpora))) | more, corpora)


def test_a_url_gives_back_the_same_tokenizer(samples):
    engine = samples.engine
    for mix in ({}, "natural", {"Code": 12.3456789, "Hindi": 41.1, "Thai": 0}):
        recipe = Recipe(vocab_size=777, mix=mix, split_rule="gpt2", special_tokens=())
        again = linked(samples, Controls.of(recipe, engine)).recipe(engine)
        assert engine.key(again) == engine.key(recipe)
    corpora = samples.collection.corpora
    assert link.to_query(link.from_query({}, corpora), corpora) == {}


def test_a_url_holds_every_option_and_those_that_an_algorithm_lacks_wait(samples):
    like = Conventions(source="a/b", special_tokens=("<go>",), roles={"bos": "<go>"})
    recipe = Recipe(like=like, add_bos=True, keep_whole=("größe",), roles={"pad": "<go>"})
    controls = Controls.of(recipe, samples.engine)
    assert linked(samples, controls).recipe(samples.engine) == recipe
    other = linked(samples, controls, algorithm=["unigram"])
    assert other.options == recipe.options
    assert other.without_mix().conventions.roles == {"bos": "<go>", "pad": "<go>", "unk": "<unk>"}


BAD_OPTIONS = [{"like": "/etc"}, {"mix": {}}, {"reserve": "many"}, {"like": {"single": ["$A"]}}]


@pytest.mark.parametrize(
    "query",
    [
        *({"size": ["9"]}, {"code": ["nan"]}, {"weight": ["a:-1"]}, {"algorithm": ["x"]}),
        *(
            {"options": [value]}
            for value in ("eJyr", "é", "~0", *(packed(o, 999) for o in BAD_OPTIONS))
        ),
    ],
)
def test_a_bad_url_is_refused(query):
    with pytest.raises(LabError):
        link.from_query(query, {"a": Corpus("a", "x", id="a")})


def test_one_typed_share_makes_a_short_link_and_locks_come_along(samples):
    shares = samples.engine.shares(Recipe(mix={"Code": 44, "Hindi": 30}))
    controls, corpora = Controls(shares=shares, locked=("Hindi",)), samples.collection.corpora
    written = link.to_query(controls, corpora)
    assert written == {"code": ["44"], "weight": ["Hindi:15"], "lock": ["Hindi"]}
    moved = link.from_query(written, corpora).moved(["Code"], 0.05)
    assert [moved.shares[name] for name in ("Hindi", "Thai")] == pytest.approx([0.3, 0.05])


def test_a_card_and_a_file_name_tell_the_recipe(samples):
    recipe = Recipe(mix={"Code": 40, "Hindi": 8, "Thai": 0}, keep_whole=("insulin",), reserve=1)
    card = provenance.whole_recipe(recipe, samples.engine.shares(recipe))
    assert re.fullmatch(
        r"40% Code; 8% Hindi; 4\.3% each (\w+, ){10}\w+ and \w+; 0% Thai", card["Mix"]
    )
    assert (card["Terms to keep whole"], "reserved_0" in card["Special tokens"]) == (
        "insulin",
        True,
    )
    assert provenance.Provenance("", '../हिंदी "x"').file("scores", "csv") == "scores-हिंदी-x.csv"


def test_an_unknown_token_is_neither_a_saving_nor_a_loss(samples):
    lossy, whole = (samples.train(Recipe(algorithm=name)) for name in ("wordpiece", "bpe"))
    lost, kept = (readable.grouped(each, "ᚠᚢᚦᚨ") for each in (lossy, whole))
    html = tokens.tokens_html(lost, kept)
    assert ("lost" in html, "better" in html) == (True, False)
    assert "worse" not in tokens.tokens_html(kept, lost)
