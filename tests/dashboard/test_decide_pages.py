import re
from dataclasses import replace

from support import PARALLEL, needs

from tokenizer_lab import Lab, Recipe
from tokenizer_lab.decision import optimiser
from tokenizer_lab.decision.costs import TrafficLine
from tokenizer_lab.decision.downstream import Downstream
from tokenizer_lab.decision.gates import Check, Gap, Gate, Measure, Status
from tokenizer_lab.decision.next_step import Action, next_step
from tokenizer_lab.decision.sweep import sweep
from tokenizer_lab.decision.trial import trial
from tokenizer_lab.probe import results, runs
from tokenizer_lab.tokenizer import Concern
from tokenizer_lab.views.common.caution_words import caution_sentences
from tokenizer_lab.views.common.sentences import about_probe, text_to_add
from tokenizer_lab.views.decide import checks, searches
from tokenizer_lab.views.decide.next_step_words import step_sentence
from tokenizer_lab.views.decide.verdict_words import headline, measured_against
from tokenizer_lab.views.report.report_steps import OWN
from tokenizer_lab.workspace import edits


def test_trade_offs_name_what_is_in_the_way(open_page, workspace):
    lab, heavy = Lab(), Recipe(mix={"Code": 70})
    swept = sweep(lab.engine, lab.policy, heavy, ["Code"])
    lead = searches.about_sweep(swept, "Code")
    assert swept.largest is None
    assert re.findall(r"[\d.]+%", lead) == [f"{swept.within_limits.percent}%", "5%"]
    line = TrafficLine.of(trial(lab.policy, lab.resolver(heavy)), ["Code"])
    assert line.change(0) > 0 > line.change(1)
    page = open_page("tradeoffs").shows(lead)
    page.shows(searches.break_even(line, "has 70% Code. That mix", "Code"))

    page.fill("Code in the traffic", 80).click("Save this traffic")
    assert workspace.settings().traffic == {"Code": 80}
    policy = Lab().policy
    swept = sweep(lab.engine, policy, heavy, ["Code"])
    assert swept.largest.answer.traffic_change < 0
    page.shows(searches.about_sweep(swept, "Code"))
    page.shows(" ".join(searches.sweep_notes(swept, "Code", policy)))


def test_a_search_does_not_undo_what_was_moved_meanwhile(open_page, hold, command):
    command("add", PARALLEL / "English.txt", PARALLEL.parent / "Code")
    page, released = open_page("tradeoffs"), hold(optimiser, "search")
    with page.not_waiting():
        search = page.click("Find the best mix").jobs.started["search"]
        page.fill("Share of code", 20.0)
    released.set()
    assert page.settle().shows("20% Code").url == "tradeoffs?code=20"
    assert (search.cancelled, page.jobs.started) == (True, {})


def test_saving_traffic_keeps_the_share_of_a_corpus_that_is_off(open_page, workspace, command):
    command("add", *(PARALLEL / f"{name}.txt" for name in ("English", "Hindi", "Thai")))
    workspace.file.write_text(workspace.text() + "enabled = false\n[traffic]\nThai = 20\n")
    page = open_page("decide?view=Edit+traffic+and+gates")
    page.fill("Hindi, %", "30").click("Save traffic")
    assert workspace.settings().traffic == {"Thai": 20, "Hindi": 30}
    off = Check(Gate("traffic_cost", max=0), Measure(None, None, gap=Gap.CORPUS_OFF))
    page.shows(checks.to_measure(off)).fill("Thai (off), %", "").click("Save traffic")
    assert workspace.settings().traffic == {"Hindi": 30}


def test_an_empty_pass_leads_to_a_pinned_baseline_and_a_size(open_page, command, workspace):
    command("train", "--vocab-size", 1000, "--save", "Today")
    unpinned = Lab().verdict(Recipe())
    assert unpinned.first_unmet.measure.gap is Gap.SAME_AS_BASELINE
    assert "baseline" in headline(unpinned)
    page = open_page("decide").choose("Start from", "Equal").shows(headline(unpinned))
    page.shows("Pin a baseline").click("Pin Today")
    pinned = Lab().verdict(Recipe())
    assert pinned.trial.baseline.name == "Today"
    assert pinned.size_advice.bytes_to_add
    page.shows(measured_against(pinned.trial)).shows(text_to_add(pinned.size_advice.bytes_to_add))
    assert "Use 2,048" not in page.text
    workspace.file.write_text(workspace.text() + "[budget]\nbody_millions = 1\nwidth = 128\n")
    page.settle().click("Use 2,048 slots").shows("Verdict: continue").find("Export it", "button")
    assert "size=2048" in page.url


def test_the_verdicts_steps_lead_to_a_mix_that_holds(open_page):
    page = open_page("decide?size=1000").shows("Verdict: do not use").shows("On the samples")
    assert "one share" in page.shows("Set the traffic").click("Save traffic").errors
    assert re.search("Code.*125%.*100", page.fill("Code, %", "125").click("Save traffic").errors)
    page.fill("Code, %", "80").click("Save traffic")
    step = next_step(Lab().verdict(Recipe(vocab_size=1000, mix={"Code": 70})))
    proposed = Lab().verdict(step.proposal.recipe)
    assert proposed.trial.holds
    assert re.match("Verdict: continue.*more.*text", headline(proposed))
    page.click("Use it").shows(headline(proposed))
    assert "size=1000&" in page.shows("Export it").url


def test_the_last_steps_keep_the_baseline_or_loosen_a_limit(open_page, command, workspace):
    command("add", PARALLEL / "English.txt", PARALLEL / "Thai.txt")
    strict = (Gate("change", max=0),)
    workspace.update(lambda now: replace(now, traffic={"English": 60}, gates=strict))
    page = open_page("decide?size=500&weight=English:3").click("Keep the baseline")
    kept = Lab().verdict(Recipe(vocab_size=500))
    step = next_step(kept)
    assert (kept.trial.is_baseline, step.action) == (True, Action.EXPORT)
    assert "weight" not in page.shows(step_sentence(step, kept.trial)).url
    impossible = (Gate("tokens_per_byte", corpus="Thai", max=0.01),)
    workspace.update(lambda now: replace(now, gates=impossible))
    page.settle().click("Loosen the limits").shows("Verdict: continue")
    assert workspace.settings().gates[0].max > 0.1


def test_a_verdict_has_its_budget_its_report_and_its_downstream_scores(open_page, command, write):
    command("add", PARALLEL / "English.txt", PARALLEL / "Thai.txt")
    page = open_page("decide?size=500&weight=English:3")
    page.tab("Budget").click("Phone").shows(checks.limit_of(Gate("memory_mb", max=500)))
    assert "Thai" in page.tab("Latency").grid()[1]
    page.fill("Title", "For the board").fill("A sentence of your own", "Hello, reader.")
    page = open_page(page.choose("Languages to feature", ["Thai"]).follow("Inspect").url)
    report = page.follow("Verdict").download("Download the report")[1].decode()
    assert re.search("<title>[^<]*For the board", report)
    assert OWN in report

    page.follow("Save and export").fill("Candidate name", "Best").click("Save as a candidate")
    scores = write("s.csv", "candidate,corpus,task,score,higher_is_better\nBest,Thai,chrF,41.5,yes")
    page.follow("Verdict").tab("Downstream scores").upload(scores, to="Import a CSV")
    page.click("Import the scores").shows("41.5")
    assert Lab().settings.downstream == (Downstream("Best", "Thai", "chrF", 41.5),)
    page.choose("Scores to delete", ["Best · Thai · chrF"]).click("Delete the scores")
    assert Lab().settings.downstream == ()


@needs("torch")
def test_the_probe_runs_and_keeps_its_settings_when_a_run_is_cancelled(
    open_page, workspace, command
):
    command("add", PARALLEL / "English.txt", PARALLEL / "Thai.txt")
    [caution] = results.cautions(Lab().engine, workspace.settings().probe)
    assert caution.concern is Concern.LITTLE_PROBE_TEXT
    page = open_page("probe?size=500&weight=English:3").shows(*caution_sentences([caution]))
    assert not page.charts
    page.fill("Steps", 5).fill("Seeds", 2).click("Run the probe")
    assert "Thai" in page.charts
    with page.not_waiting():
        page.fill("Steps", 90_000).click("Run the probe").click("Cancel")
    assert workspace.settings().probe.steps == 5


@needs("torch")
def test_the_end_of_the_probe_updates_the_verdict(open_page, workspace, command, hold):
    command("add", PARALLEL / "English.txt", PARALLEL / "Thai.txt")
    gate = '[[gates]]\nmetric = "bits_per_byte_change"\nmax = 9\n'
    workspace.file.write_text(f"{workspace.text()}[probe]\nsteps = 1\nseeds = 2\n{gate}")
    page, released = open_page("decide?size=500&weight=English:3"), hold(runs, "run_all")
    before = page.text
    with page.not_waiting():
        page.follow("Go to Probe").click("Run the probe").follow("Verdict")
    released.set()
    page.settle()
    rows = Lab().verdict(Recipe(vocab_size=500, mix={"English": 75})).probe_rows
    assert {row["corpus"] for row in rows} == {"English", "Thai"}
    assert about_probe(rows) not in before
    page.shows(about_probe(rows))


def test_a_broken_lab_toml_is_explained(open_page, workspace):
    workspace.file.write_text("version = 9")
    assert re.search("version 9.*newer", open_page("decide").errors)


def test_equal_shares_lead_with_traffic_to_a_better_mix(open_page, command):
    command("add", PARALLEL / "English.txt", PARALLEL / "Thai.txt")
    equal = Lab().verdict(Recipe(vocab_size=500))
    assert equal.trial.is_baseline
    page = open_page("decide?size=500").shows(headline(equal))
    assert "Use it" not in page.text
    page.tab("Edit traffic and gates").fill("English, %", "90").click("Save traffic")
    assert headline(equal) not in page.click("Use it").text


def test_the_verdict_on_a_shrunk_tokenizer_leads_to_other_sizes(open_page, command, tmp_path):
    command("add", PARALLEL / "English.txt")
    command("train", "--vocab-size", 900, "--out", tmp_path / "base")
    command("prune", tmp_path / "base", "--vocab-size", 500, "--out", tmp_path / "o", "--save", "S")
    unmet = Lab().verdict("S").first_unmet
    assert (unmet.status, unmet.gate.max) == (Status.FAIL, 0.05)
    assert re.search("over.* 5%", checks.in_brief(unmet))
    open_page("decide?judge=S").shows(checks.in_brief(unmet)).follow("Go to Adapt")


def test_a_gate_that_waits_for_scores_leads_to_their_import(open_page, workspace):
    workspace.file.parent.mkdir(exist_ok=True)
    workspace.file.write_text('version = 3\n[[gates]]\nmetric = "downstream_score"\nmin = 1\n')
    page = open_page("decide?size=500").click("Import scores")
    assert page.find("Import a CSV", "file_uploader")


def test_the_verdict_stays_on_a_tokenizer_that_another_tab_renames(open_page, command, workspace):
    command("train", "--vocab-size", 500, "--save", "Old")
    page = open_page("decide?size=600&judge=Old")
    workspace.update(lambda now: edits.rename_tokenizer(now, "Old", "New"))
    name, _ = page.download("Download the report")
    assert name.startswith("report-new-") and "judge=New" in page.url


def test_no_other_tokenizer_is_downloaded_in_place_of_a_deleted_one(open_page, command, workspace):
    command("train", "--vocab-size", 500, "--save", "Old")
    page = open_page("decide?size=600&judge=Old")
    workspace.update(lambda now: edits.remove_tokenizer(now, "Old"))
    page.click("Export the tokenizer")
    assert page.files == {} and "Old" in page.app.warning[0].value
