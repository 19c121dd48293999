import json
import zipfile

from playwright.sync_api import expect

from tokenizer_lab import Lab, Recipe
from tokenizer_lab.ui import link_options

THEIRS = Recipe(
    special_tokens=("<|im_start|>", "<|im_end|>"), chat_template="{{ messages }}", vocab_size=300
)


def test_options_reach_the_export_through_a_reload_and_a_cure(server, visit, workspace, tmp_path):
    Lab().export(THEIRS, tmp_path / "Theirs")
    Lab().saver.pin(str(tmp_path / "Theirs"))
    tab = visit(server, "candidates?size=2000", height=1900).click_text("More options")
    tab.choose("Take conventions from", "Theirs").shows("No token has the role pad")
    tab.click("Roles").choose("pad", "<|im_end|>").page.keyboard.press("Escape")
    tab.fill("Your own split pattern", "(").shows("does not compile")
    tab.fill("Your own split pattern", "").fill("Terms to keep whole", "metformin\n\nNew York")
    tab.page.reload()
    tab.settle().navigate("Vocabulary").click("Doubtful", "tab")
    tab.click("Apply “Whole characters”").shows("“Whole characters” changes held-out tokens")
    tab.navigate("Verdict").click_text("Is the vocabulary sound?").shows("Doubtful tokens")
    tab.shows("hold them: “New York”")
    with zipfile.ZipFile(tab.download("Export the tokenizer")) as export:
        config, manifest = (
            json.loads(export.read(f"tokenizer/{name}.json"))
            for name in ("tokenizer_config", "manifest")
        )
    assert (config["pad_token"], config["chat_template"]) == ("<|im_end|>", "{{ messages }}")
    recipe = Recipe(**manifest["recipe"])
    assert (recipe.whole_characters, recipe.keep_whole) == (True, ("metformin", "New York"))


def test_a_read_only_lab_takes_only_its_own_patterns_and_knows_its_long_links(
    serve, visit, tmp_path
):
    terms = tuple(f"w{n**5:x}" for n in range(900))
    saved = Recipe(split_pattern=r"\s*\S+", keep_whole=terms, vocab_size=1000)
    lab = Lab(workspace=tmp_path / "public")
    lab.saver.save("Ours", lab.resolver(saved))
    server, link = serve(tmp_path / "public", "--read-only"), link_options.packed(saved.options)
    assert link.startswith(link_options.BY_HASH)
    visit(server, f"candidates?options={link}").shows("900 terms to keep whole), 11,000 slots")
    visitors = link_options.packed({"split_pattern": "(a+)+$", "normalize": "nfc"})
    tab = visit(server, f"candidates?options={visitors}").shows("takes no split pattern")
    tab.shows("BPE (NFC), 4,000 slots").click_text("More options")
    expect(tab.page.get_by_role("textbox", name="Your own split pattern")).to_be_disabled()
