from dataclasses import replace

from support import PARALLEL, needs

from tokenizer_lab import Lab
from tokenizer_lab.decision import optimiser
from tokenizer_lab.decision.gates import Gate
from tokenizer_lab.probe import runs


def test_trade_offs_name_what_is_in_the_way(open_page, workspace):
    page = open_page("tradeoffs").shows("% with every corpus within 5%")
    page.shows("70% Code saves tokens only if more than").fill("Code in the traffic", 80)
    page.click("Save this traffic").shows("The largest share of Code that passes").shows(
        "fewer tokens for your traffic"
    )
    assert workspace.settings().traffic == {"Code": 80}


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
    page.shows("switched off or was removed").fill("Thai (off), %", "").click("Save traffic")
    assert workspace.settings().traffic == {"Hindi": 30}


def test_an_empty_pass_leads_to_a_pinned_baseline_and_a_size(open_page, command, workspace):
    command("train", "--vocab-size", 1000, "--save", "Today")
    page = open_page("decide").choose("Start from", "Equal").shows("is its own baseline")
    page.shows("Pin a baseline").click("Pin Today").shows("Measured against: Today")
    assert "Use 2,048" not in page.shows("Too little text to judge").text
    workspace.file.write_text(workspace.text() + "[budget]\nbody_millions = 1\nwidth = 128\n")
    page.settle().click("Use 2,048 slots").shows("Verdict: continue").shows("freeze it")
    assert "size=2048" in page.url


def test_the_verdicts_steps_lead_to_a_mix_that_holds(open_page):
    page = open_page("decide?size=1000").shows("Verdict: do not use").shows("On the samples")
    page.shows("Set the traffic").click("Save traffic").shows("Give at least one share")
    page.fill("Code, %", "125").click("Save traffic").shows("Use 0 to 100")
    page.fill("Code, %", "80").click("Save traffic")
    page.click("Use it").shows("Verdict: continue. It keeps every limit, and should")
    assert "size=1000&" in page.shows("Export it").url


def test_the_last_steps_keep_the_baseline_or_loosen_a_limit(open_page, command, workspace):
    command("add", PARALLEL / "English.txt", PARALLEL / "Thai.txt")
    strict = (Gate("change", max=0),)
    workspace.update(lambda now: replace(now, traffic={"English": 60}, gates=strict))
    page = open_page("decide?size=500&weight=English:3").click("Keep the baseline")
    assert "weight" not in page.shows("Keep it and export it").url
    impossible = (Gate("tokens_per_byte", corpus="Thai", max=0.01),)
    workspace.update(lambda now: replace(now, gates=impossible))
    page.settle().click("Loosen the limits").shows("Verdict: continue")
    assert workspace.settings().gates[0].max > 0.1


def test_a_verdict_has_its_budget_its_report_and_its_downstream_scores(open_page, command, write):
    command("add", PARALLEL / "English.txt", PARALLEL / "Thai.txt")
    page = open_page("decide?size=500&weight=English:3")
    page.tab("Budget").click("Phone").shows("at most 500 MB")
    assert "Thai" in page.tab("Latency").grid()[1]
    page.fill("Title", "For the board").fill("A sentence of your own", "Hello, reader.")
    page = open_page(page.choose("Languages to feature", ["Thai"]).follow("Inspect").url)
    report = page.follow("Verdict").download("Download the report")[1].decode()
    assert ("Tokenizer report: For the board" in report, "Your sentence" in report) == (True, True)

    page.follow("Save and export").fill("Candidate name", "Best").click("Save as a candidate")
    scores = write("s.csv", "candidate,corpus,task,score,higher_is_better\nBest,Thai,chrF,41.5,yes")
    page.follow("Verdict").tab("Downstream scores").upload(scores, to="Import a CSV")
    page.click("Import the scores").shows("41.5").shows("All 1 imported scores")
    page.choose("Scores to delete", ["Best · Thai · chrF"]).click("Delete the scores")
    assert Lab().settings.downstream == ()


@needs("torch")
def test_the_probe_runs_and_keeps_its_settings_when_a_run_is_cancelled(
    open_page, workspace, command
):
    command("add", PARALLEL / "English.txt", PARALLEL / "Thai.txt")
    page = open_page("probe?size=500&weight=English:3").shows("Too little text to trust")
    page.fill("Steps", 5).fill("Seeds", 2).click("Run the probe")
    assert "packs worse, yet models better" in page.charts
    with page.not_waiting():
        page.fill("Steps", 90_000).click("Run the probe").click("Cancel")
    assert workspace.settings().probe.steps == 5


@needs("torch")
def test_the_end_of_the_probe_updates_the_verdict(open_page, workspace, command, hold):
    command("add", PARALLEL / "English.txt", PARALLEL / "Thai.txt")
    gate = '[[gates]]\nmetric = "bits_per_byte_change"\nmax = 9\n'
    workspace.file.write_text(f"{workspace.text()}[probe]\nsteps = 1\nseeds = 2\n{gate}")
    page, released = open_page("decide?size=500&weight=English:3"), hold(runs, "run_all")
    assert "In the probe," not in page.text
    with page.not_waiting():
        page.follow("Go to Probe").click("Run the probe").follow("Verdict")
    released.set()
    page.settle().shows("In the probe,")


def test_a_broken_lab_toml_is_explained(open_page, workspace):
    workspace.file.write_text("version = 9")
    assert "from a newer Tokenizer Lab" in open_page("decide").app.error[0].value


def test_equal_shares_lead_with_traffic_to_a_better_mix(open_page, command):
    command("add", PARALLEL / "English.txt", PARALLEL / "Thai.txt")
    page = open_page("decide?size=500").shows("its own baseline")
    assert "Use it" not in page.text
    page.tab("Edit traffic and gates").fill("English, %", "90").click("Save traffic")
    assert "its own baseline" not in page.click("Use it").text


def test_the_verdict_on_a_shrunk_tokenizer_leads_to_other_sizes(open_page, command, tmp_path):
    command("add", PARALLEL / "English.txt")
    command("train", "--vocab-size", 900, "--out", tmp_path / "base")
    command("prune", tmp_path / "base", "--vocab-size", 500, "--out", tmp_path / "o", "--save", "S")
    open_page("decide?judge=S").shows("over the limit of 5%").follow("Go to Adapt")


def test_a_gate_that_waits_for_scores_leads_to_their_import(open_page, workspace):
    workspace.file.parent.mkdir(exist_ok=True)
    workspace.file.write_text('version = 3\n[[gates]]\nmetric = "downstream_score"\nmin = 1\n')
    page = open_page("decide?size=500").click("Import scores")
    page.shows("Scores are filed under a saved name")
