import csv
import json
import random
import re
import threading
from dataclasses import replace

import pytest
from support import PARALLEL, PATIENCE_SECONDS, change

from dashboard.driver import plain
from tokenizer_lab import Lab, Recipe
from tokenizer_lab.analysis import exploration, slots
from tokenizer_lab.analysis.audit import Finding
from tokenizer_lab.decision import optimiser
from tokenizer_lab.decision.gates import Gate
from tokenizer_lab.tokenizer import Caution, Concern
from tokenizer_lab.training.library_trainers import Unigram
from tokenizer_lab.ui.state.session import ON_CURRENT_MIX
from tokenizer_lab.views.common.caution_words import caution_sentences
from tokenizer_lab.views.explore.audit_words import FINDINGS, applied_cures
from tokenizer_lab.workspace import changing

HEAVY = Recipe(mix={"Code": 70})


def test_impossible_settings_get_a_message_and_can_be_undone(open_page):
    page = open_page("?size=7")
    assert re.search(r"\b7\b.*260", page.text)
    page.expand("More options").fill("Exact vocabulary size", 257)
    assert re.search("257.*260", page.text)
    reached = Lab().resolver(replace(HEAVY, vocab_size=200_000)).scores.vocab_size
    ran_out = Caution(Concern.MERGES_RAN_OUT, figures=[reached, 200_000])
    page.fill("Exact vocabulary size", 200_000).shows(*caution_sentences([ran_out]))


def test_a_cancelled_run_leaves_the_old_result_and_a_new_download_names_its_recipe(open_page, hold):
    page, released = open_page("?size=1234&detail=Table"), hold(Unigram, "train")
    before = page.changes()
    with page.not_waiting():
        page.choose("Algorithm", "unigram").click("Cancel").shows("Old result")
    assert (page.changes(), page.find("Download CSV", "button").disabled) == (before, True)

    released.set()
    name, content = page.click("Run again").download("Download CSV")
    rows = list(csv.DictReader(content.decode("utf-8-sig").splitlines()))
    changes = {row["corpus"]: float(row["change"]) for row in rows}
    assert changes == pytest.approx(page.changes()) and changes != pytest.approx(before)
    assert rows[0]["recipe"].startswith("Unigram, 1,234 slots; 70% Code; 2.1% each ")
    assert name.startswith("scores-unigram-1234-70-code-")


def test_a_result_on_other_corpora_is_not_shown_as_old(open_page, command, hold):
    page = open_page("?size=500")
    released = hold(exploration, "cautions")
    command("add", f"Mine={PARALLEL / 'English.txt'}")
    with page.not_waiting():
        while not page.settle().app.get("bidi_component"):  # The new corpus is read first.
            page.jobs._shown["reading"].thread.join(PATIENCE_SECONDS)
    assert page.desk["frame"] is None
    released.set()
    assert list(page.settle().changes()) == ["Mine"]


def test_a_search_moves_the_desks_bars_and_stopping_it_keeps_the_best(
    open_page, workspace, monkeypatch
):
    workspace.file.write_text("version = 1\n[traffic]\nCode = 25\nEnglish = 45\n")
    page, rounds, go_on = open_page("?mix=equal"), [], threading.Event()
    search = optimiser.search

    def pausing(*given):
        for optimum in search(*given):
            rounds.append(optimum)
            yield optimum
            if optimum.answer.passes:
                paused.set()
                go_on.wait(PATIENCE_SECONDS)

    paused = threading.Event()
    monkeypatch.setattr(optimiser, "search", pausing)
    with page.not_waiting():
        page.choose("Start from", "Optimiser's answer")
        paused.wait(PATIENCE_SECONDS)
        best, frame = rounds[-1], page.settle().desk["frame"]
        assert frame["isPreview"]
        tried = {row["corpus"]: row["change"] for row in best.rounds[-1].rows}
        assert page.changes() == pytest.approx(tried, abs=1e-3)
        page.click("Stop, and keep the best")
    go_on.set()
    shares = {name: 100 * share for name, share in best.answer.candidate.shares.items()}
    assert dict(page.settle().desk["shares"]) == pytest.approx(shares)


def test_the_optimisers_answer_keeps_the_locks(open_page, workspace):
    workspace.file.write_text("version = 1\n[traffic]\nCode = 60\n")
    page = open_page("?size=1000&mix=equal&lock=Thai")
    before = dict(page.desk["shares"])
    after = dict(page.choose("Start from", "Optimiser's answer").desk["shares"])
    assert (page.desk["locked"], after["Thai"]) == (["Thai"], pytest.approx(before["Thai"]))
    assert after["Code"] > before["Code"]


def test_the_optimisers_answer_is_a_starting_point_and_is_offered_again(open_page, workspace):
    workspace.file.write_text("version = 1\n[traffic]\nCode = 25\nEnglish = 45\n")
    page = open_page().choose("Start from", "By traffic")
    shares = dict(page.desk["shares"])
    assert (shares["Code"], shares["English"]) == pytest.approx((25, 45))
    best = dict(page.choose("Start from", "Optimiser's answer").desk["shares"])
    assert page.app.sidebar.success
    later = open_page("inspect").click("Go on from there")
    assert dict(later.follow("Mix and size").desk["shares"]) == pytest.approx(best) != shares


def test_a_newcomer_is_told_what_a_token_is_and_why_nothing_moves(open_page, samples):
    page = open_page("?" + "&".join(f"lock={name}" for name in samples.collection.corpora))
    assert "**tokens**" in page.app.sidebar.caption[-1].value
    page.click("Unlock all").choose("Start from", "Equal")
    assert "Move a share" in page.desk["frame"]["title"]


def test_vocabulary_shows_owners_and_searches(open_page):
    page, tables = open_page("vocabulary"), slots.SlotTables.of(Lab().compare(HEAVY))
    held = (tables.now["owner"] == "Code").sum()
    assert re.search(f"Code.* {held:,} ", plain(page.app.main.header[0].value))
    gained, lost = slots.gained_and_lost(tables.now, tables.before)
    shown = [table.value["token"].tolist() for table in page.app.dataframe]
    assert shown == [gained["token"].tolist(), lost["token"].tolist()]
    assert "Latin" in page.choose("Group by", "script").grid()[1]
    tokens = page.tab("All tokens").fill("Search the tokens", " return").app.dataframe[0].value
    assert list(tokens["token"]) == ["␣return", "␣Returns"]


def test_compare_trains_every_algorithm(open_page, command):
    command("add", *(PARALLEL / f"{n}.txt" for n in ("Amharic", "Chinese")))
    command("add", PARALLEL.parent / "Code")
    page = open_page("compare?size=1000&code=70").shows("fewest tokens")
    assert page.grid()[0] == ["Current recipe", "Natural mix", "Temperature mix"]
    page = open_page(page.click("Train every algorithm").url)
    assert page.grid()[0] == list(ON_CURRENT_MIX)
    page.shows("⚠")
    assert "Ethiopic" in page.tab("Script coverage").grid()[1]
    assert page.tab("Code").app.dataframe[0].value["tokens_per_identifier"].min() >= 1
    assert page.tab("Overall and digits").app.dataframe[0].value["renyi_efficiency"].min() > 0


def test_compare_shows_what_each_split_rule_costs(open_page, command):
    command("add", PARALLEL / "Hindi.txt", PARALLEL.parent / "Code")
    page = open_page("compare?size=1000&view=Split+rules")
    rules = page.grid()[1]
    assert {"Default (now)", "Clean", "Digits from the right"} < set(rules)
    assert rules.index("Default (now)") < rules.index("GPT-2")  # That one cuts Hindi at its marks.


def test_the_picker_adds_a_tokenizer_file_and_says_that_ranks_lack_special_tokens(
    open_page, samples, tmp_path
):
    samples.export(Recipe(), tmp_path / "out")
    pattern = json.loads((tmp_path / "out/manifest.json").read_bytes())["tiktoken"]["pat_str"]
    (tmp_path / "manifest.json").write_text(json.dumps({"tiktoken": {"pat_str": pattern}}))
    page = open_page("inspect").upload(
        tmp_path / "out/tokenizer.tiktoken", tmp_path / "manifest.json"
    )
    html = page.fill("Name for the files", "Ranks").click("Add the tokenizer").desk["html"]
    lacking = [Caution(Concern.NO_SPECIAL_TOKENS)]
    assert html.count("<section>") == 3 and caution_sentences(lacking, "Ranks")[0] in plain(html)
    assert html.index("Equal shares") < html.index("<section>")
    open_page("compare?tokenizer=Ranks").shows(*caution_sentences(lacking, "Ranks"))


def test_uneven_numbers_are_cured_with_one_click(open_page, command, write):
    numbers = random.Random(0)
    lines = (
        f"Item {numbers.randrange(100, 400)} costs {numbers.randrange(999)}." for _ in range(3000)
    )
    command("add", write("prices.txt", "\n".join(lines)))
    uneven, cured = FINDINGS[Finding.UNEVEN_NUMBER], applied_cures(Recipe(split_rule="digits"))
    page = open_page("vocabulary?size=500&tokens=Doubtful").shows(uneven.label)
    assert "digits" in cured
    page.click(uneven.button).shows(cured)
    assert uneven.label not in page.text and "split=digits" in page.url


def test_the_desk_says_when_superwords_lack_text(open_page, command, write):
    """Each paragraph repeats a phrase of its own, so no phrase comes again in held-out text."""
    draw = random.Random(0)
    words = ["".join(draw.choices("aeioubdgklmnprst", k=7)) for _ in range(2000)]
    paragraphs = (
        " ".join(draw.choices(words[:100], k=2) * 20 + draw.choices(words, k=40))
        for _ in range(300)
    )
    command("add", write("phrases.txt", "\n\n".join(paragraphs)))
    comparison = Lab().compare(Recipe(algorithm="superbpe", vocab_size=2000))
    caution, *_ = exploration.explore(comparison, lambda: comparison.candidate.shares).cautions
    assert caution.concern is Concern.SUPERWORDS_LACK_TEXT
    page = open_page("?algorithm=superbpe&size=2000").shows(*caution_sentences([caution]))
    assert page.desk["frame"]["figures"][-1][1].startswith("+")


def test_compare_shows_the_premium(open_page):
    assert "Thai" in open_page("compare?metric=Premium").shows("Gini").grid()[1]


def test_a_slower_algorithm_stands_beside_bpe_and_warns_of_a_long_search(open_page, command):
    command("add", PARALLEL / "English.txt", PARALLEL / "Swahili.txt")
    page = open_page("compare?algorithm=superbpe&size=500&weight=English:3")
    assert page.grid()[0][:2] == ["Current recipe", "BPE, current mix"]
    assert re.search("minutes.*SuperBPE", page.follow("Trade-offs").text)
    page.follow("Mix and size")
    assert "SuperBPE against BPE" in [label for label, *_ in page.desk["frame"]["figures"]]


@pytest.mark.parametrize("algorithm", ["wordpiece", "mingram", "sentencepiece-bpe"])
def test_the_alphabets_options_reach_the_recipe_and_its_link(open_page, algorithm):
    page = open_page(f"?algorithm={algorithm}&size=2000").expand("More options")
    before = page.changes()
    page.fill("Character coverage", 0.95).fill("Required characters", "€ Georgian")
    assert page.changes() != before and open_page(page.url).changes() == page.changes()
    assert not page.choose("Algorithm", "bpe").app.error


def test_own_text_opens_on_the_last_recipe_or_else_on_equal_shares(open_page, command, workspace):
    command("add", PARALLEL / "English.txt", PARALLEL.parent / "Code")
    first = open_page()
    assert dict(first.desk["shares"]) == dict(open_page("?size=500").desk["shares"])
    assert dict(first.desk["shares"]) == {"English": 50, "Code": 50}
    command("train", "--mix", "Code=20", "--vocab-size", 400, "--save", "A")
    change(workspace, "English", name="Web")
    desk = open_page().desk
    assert (desk["size"], dict(desk["shares"])) == (400, pytest.approx({"Web": 80, "Code": 20}))
    assert dict(open_page(first.url).desk["shares"]) == {"Web": 50, "Code": 50}


def test_the_desk_draws_the_gates_of_its_view_and_leads_with_what_breaks_them(
    open_page, workspace, samples
):
    premiums = samples.score(HEAVY).set_index("corpus")["premium"]
    low, high = sorted(["Hindi", "Tamil"], key=premiums.get)
    limit = round((premiums[low] + premiums[high]) / 2, 2)
    gates = (Gate("premium", corpus="group:Indic", max=limit), Gate("change", max=0.05))
    workspace.update(lambda now: replace(now, gates=gates))
    desk = open_page("?measure=Premium").desk
    assert dict(desk["scale"]["limits"]) == {"Hindi": [limit], "Tamil": [limit]}
    assert [bar[0] for bar in desk["frame"]["bars"] if bar[3] == "past" and "✗" in bar[2]] == [high]
    assert high in [section["members"][0] for section in desk["groups"]]
    figures = desk["frame"]["figures"]
    assert [value for label, value, _ in figures if f"{limit:.2f}" in label] == ["1 of 2"]


@pytest.mark.parametrize("is_back_before_the_reload", [False, True])
def test_a_reload_keeps_the_share_of_a_corpus_that_is_off(
    open_page, command, workspace, is_back_before_the_reload
):
    command("add", *(PARALLEL / f"{name}.txt" for name in ("English", "Thai", "Hindi")))
    thai = [workspace.settings().corpora["Thai"].id]
    page = open_page("candidates?size=400&weight=Thai:6&weight=Hindi:3&lock=Thai")
    changing.change(workspace, thai, enabled=False)
    link = page.settle().url
    if is_back_before_the_reload:
        changing.change(workspace, thai, enabled=True)
    page = open_page(link)
    changing.change(workspace, thai, enabled=True)
    controls = page.settle().app.session_state["tab"].controls
    assert controls.shares == pytest.approx({"English": 0.1, "Thai": 0.6, "Hindi": 0.3})
    assert controls.locked == ("Thai",)
