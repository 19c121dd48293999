import json
import re
from dataclasses import replace
from statistics import fmean

import pytest
import tokenizers
from support import PARALLEL, change

from tokenizer_lab import Lab, Recipe
from tokenizer_lab.adapting.ways import AdaptRequest, adaptations, advise
from tokenizer_lab.candidates.origin import Way
from tokenizer_lab.decision.gates import Status
from tokenizer_lab.decision.next_step import Action, next_step
from tokenizer_lab.tokenizer import Caution, Concern
from tokenizer_lab.views.common.caution_words import caution_sentences
from tokenizer_lab.views.decide.verdict_words import measured_against
from tokenizer_lab.views.ship import way_words
from tokenizer_lab.workspace import intake

ENGLISH, TAMIL = PARALLEL / "English.txt", PARALLEL / "Tamil.txt"
# The base needs 2.0 MB: 0.2 for its body, 0.8 for its rows, 1.0 of cache and 0.1 for its file.
TIGHT = "[budget]\ncontext_tokens = 2000\nmax_memory_mb = 1.8\n"


def compared(base, usage="Tamil"):
    lab = Lab()
    return adaptations(lab.policy, lab.resolver(base), AdaptRequest([usage], 300, ["Tamil"]))


def test_each_way_gets_the_same_verdict_once_it_is_saved(command, base, workspace, tmp_path):
    command("add", ENGLISH, TAMIL)
    workspace.file.write_text(workspace.text() + TIGHT)
    ways = compared(base)
    for way, choice in ways.items():
        files = Lab().files(choice.trial.candidate)
        Lab().saver.save(way, choice.trial.candidate)
        checks = Lab().check(way).set_index("metric")["value"]
        assert checks["memory_mb"] == pytest.approx(choice.memory_mb)
        if way is not Way.KEEP:
            assert checks["traffic_cost"] == choice.trial.traffic_change
        assert command("export", way, "--out", tmp_path / way).code == 0
        assert {path.name: path.read_bytes() for path in (tmp_path / way).iterdir()} == files
        judged = Lab().verdict(tmp_path / way).trial
        assert judged.baseline.name == "base"
        assert measured_against(judged) in command("report", tmp_path / way).out
    assert ways[Way.SHRINK].memory_mb <= 1.8 < ways[Way.KEEP].memory_mb
    step = next_step(Lab().verdict(Way.KEEP))
    assert (step.action, step.size) == (Action.SHRINK, ways[Way.SHRINK].vocab_size)
    assert f"{step.size:,} slots" in command("check", Way.KEEP).err
    command("prune", base, "--out", tmp_path / "fits")
    old_ids = json.loads((tmp_path / "fits" / "id_map.json").read_bytes())["old_ids"]
    assert (
        old_ids == json.loads(ways[Way.SHRINK].trial.candidate.files.read("id_map.json"))["old_ids"]
    )


def test_the_answer_follows_the_gates(command, base, workspace):
    command("add", ENGLISH, TAMIL)
    ways = compared(base)
    best, words = advise(ways).way, way_words.answer(ways, "Tamil")
    assert best is Way.EXTEND
    assert f"{-ways[best].trial.traffic_change:.1%} fewer" in words
    workspace.file.write_text(workspace.text() + TIGHT)
    workspace.file.write_text(workspace.text() + '[[gates]]\nmetric = "change"\nmax = 0.5\n')
    ways = compared(base)
    best, words = advise(ways).way, way_words.answer(ways, "Tamil")
    assert (best, ways[best].ways) == (Way.EXTEND, (Way.EXTEND, Way.SHRINK))
    assert re.match("extend.*shrink", words, re.IGNORECASE)
    assert (ways[best].memory_mb <= 1.8, ways[best].usage_change < -0.7) == (True, True)
    assert {"new_tokens.json", "id_map.json"} <= ways[best].trial.candidate.exported().keys()
    [(status, line)] = way_words.unmet_lines(ways[Way.KEEP])
    assert (status, line.split(": ")[-1]) == (Status.FAIL, "memory")


def test_a_large_saving_on_the_usage_is_advised_however_small_its_traffic(command, base, workspace):
    command("add", ENGLISH, TAMIL)
    gates = (
        '[[gates]]\nmetric = "change"\nmax = 0.05\n[[gates]]\nmetric = "downstream_gain"\nmin = 0\n'
    )
    workspace.file.write_text(f"{workspace.text()}[traffic]\nTamil = 1\n{gates}")
    ways = compared(base)
    best, words = advise(ways).way, way_words.answer(ways, "Tamil")
    assert (best, ways[best].trial.traffic_change > -0.05) == (Way.EXTEND, True)
    assert re.search(f"measured.*Tamil.* {-ways[best].usage_change:.0%} fewer", words)
    [(status, line)] = way_words.unmet_lines(ways[best])
    assert (status, line.split(": ")[-1]) == (Status.NOT_MEASURED, "downstream gain")


def test_usage_that_is_switched_off_is_extended_for_too(workspace, base):
    intake.add_uploads(workspace, [intake.Upload("log.txt", TAMIL.read_bytes())], keep_samples=True)
    change(workspace, "log", enabled=False)
    assert compared(base, "log")[Way.EXTEND].usage_change < -0.7


def test_several_languages_are_extended_for_at_once(base):
    lab = Lab({name: PARALLEL / f"{name}.txt" for name in ("English", "Tamil", "Amharic")})
    request = AdaptRequest(["Tamil", "Amharic"], 600, ["Tamil", "Ethiopic"])
    made = adaptations(lab.policy, lab.resolver(base), request)[Way.EXTEND]
    english, *others = (row["change"] for row in made.trial.rows)
    assert english == 0 and max(others) < -0.6
    assert min(others) < made.usage_change < max(others)


def test_a_chain_of_steps_is_held_against_the_models_own_tokenizer(command, base, tmp_path):
    command("add", ENGLISH, TAMIL)
    command("extend", base, TAMIL, "--add", 300, "--out", tmp_path / "a", "--save", "Tamil")
    command("prune", "Tamil", "--vocab-size", 2800, "--out", tmp_path / "b")
    result = command("check", tmp_path / "b")
    [new_rows] = caution_sentences([Caution(Concern.NEW_ROWS)])
    assert (result.code, new_rows in result.err) == (0, True)
    assert Lab().compare(tmp_path / "b").baseline.size == 3001


def test_an_edited_or_damaged_folder_is_exported_whole_or_refused(command, base, tmp_path):
    first, second, out = (tmp_path / name for name in ("first", "second", "out"))
    command("extend", base, TAMIL, "--add", 30, "--out", first)
    command("extend", first, TAMIL, "--add", 30, "--out", second)
    (second / "tokenizer.json").write_bytes((second / "tokenizer.json").read_bytes() + b"\n")
    command("pin", second)
    command("export", "second", "--out", out)
    for name in ("tokenizer.json", "new_tokens.json", "original_tokenizer.json"):
        assert (out / name).read_bytes() == (second / name).read_bytes()
    assert "tokenizer-lab resize MODEL" in (out / "README.md").read_text("utf-8")
    (first / "original_tokenizer.json").unlink()
    refused = command("prune", first, "--vocab-size", 900, "--out", out)
    assert (refused.code, "original_tokenizer.json" in refused.err) == (2, True)


def test_a_shrunk_tokenizer_has_default_gates_that_it_can_pass(command, tmp_path, workspace):
    command("add", ENGLISH)
    command("train", "--vocab-size", 900, "--out", tmp_path / "base")
    command("prune", tmp_path / "base", "--vocab-size", 860, "--out", tmp_path / "small")
    checks = Lab().check(tmp_path / "small").set_index("metric")
    assert checks.loc["traffic_cost", "value"] > 0
    assert set(checks["status"]) == {"pass"}
    workspace.update(lambda now: replace(now, gates=now.gates[2:]))  # Now it is the user's own.
    assert command("check", tmp_path / "small").code == 1


@pytest.mark.parametrize("algorithm", ["unigram", "wordpiece", "sentencepiece-bpe"])
def test_a_new_one_keeps_the_special_tokens_and_chat_of_any_family(command, tmp_path, algorithm):
    command("add", ENGLISH, TAMIL)
    tokens, template = ("<unk>", "<s>", "</s>", "[INST]"), "[INST]{{ messages[0].content }}"
    options = {"special_tokens": tokens, "chat_template": template, "add_bos": True}
    Lab().export(Recipe(algorithm=algorithm, vocab_size=900, **options), tmp_path / "model")
    new = compared(tmp_path / "model")[Way.REPLACE].trial.candidate
    assert (set(new.tokenizer.special_tokens), new.config["chat_template"]) == ({*tokens}, template)
    assert new.recipe.conventions.single == ("<s>:0", "$A:0")


def test_the_card_and_the_verdict_give_the_lines_that_a_shrunk_tokenizer_splits_anew(base):
    lab = Lab()
    shrunk = compared(base)[Way.SHRINK]
    old = tokenizers.Tokenizer.from_file(str(base / "tokenizer.json"))
    new = tokenizers.Tokenizer.from_str(shrunk.trial.candidate.tokenizer.file.decode())
    rates = {}
    for name, survey in lab.collection.surveys.items():
        lines = [line for line in survey.held_out.data.decode().split("\n") if line.strip()]
        rates[name] = fmean(old.encode(line).tokens == new.encode(line).tokens for line in lines)
    assert shrunk.same_split_rate == pytest.approx(min(rates.values()))
    cautions = lab.verdict(shrunk.trial.candidate).cautions
    [caution] = [each for each in cautions if each.concern is Concern.CHANGED_SPLITS]
    assert caution.figures == pytest.approx([1 - rates[caution.corpora[0]]])


def test_a_model_with_a_long_id_keeps_its_own_name_whole(base):
    lab = Lab()
    model = "paraphrase-multilingual-MiniLM-L12-v2"
    assert (
        lab.saver.add(replace(lab.resolver(base), name=f"sentence-transformers/{model}")) == model
    )
