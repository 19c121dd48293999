"""A folder gives the ids that its model gets, or is refused."""

import json
import re
import tempfile
from pathlib import Path

import pytest
import sentencepiece
from support import PARALLEL, SAMPLES, lines, load_tokenizer, sample
from transformers import AutoTokenizer

from tokenizer_lab import Corpus, Lab, LabError, Recipe
from tokenizer_lab.tokenizer.backends.sentence_piece import SentencePieceTokenizer
from tokenizer_lab.tokenizer.loading.tokenizer_files import ONLY_SCORED

ENGLISH = PARALLEL / "English.txt"


@pytest.fixture(scope="module")
def pieces(tmp_path_factory):
    corpora = {"English": ENGLISH, "Code": SAMPLES / "Code"}
    lab = Lab(corpora, workspace=tmp_path_factory.mktemp("pieces"))
    return lab.train(Recipe(algorithm="sentencepiece-bpe", vocab_size=900))


def folder_of(kind, pieces):
    """The files of a tokenizer of this class. Its dictionary has other ids than its `.model`."""
    known = [name for name in pieces.names if name[0] != "<" and name.split() == [name]][::-1]
    vocab = json.dumps(
        {name: i for i, name in enumerate(["<s>", "<pad>", "</s>", "<unk>", *known])}
    )
    letters = "".join(f"{c} 1\n{c}@@ 1\n" for c in "abcdefghijklmnopqrstuvwxyz")
    return {"tokenizer_config.json": json.dumps({"tokenizer_class": f"{kind}Tokenizer"})} | {
        "M2M100": {"sentencepiece.bpe.model": pieces.file, "vocab.json": vocab},
        "Bartpho": {"sentencepiece.bpe.model": pieces.file, "dict.txt": " 1\n".join([*known, ""])},
        "Marian": {"source.spm": pieces.file, "target.spm": pieces.file, "vocab.json": vocab},
        "Phobert": {"vocab.txt": f"{letters}th@@ 1\nthe 1\n", "bpe.codes": "t h 9\nth e</w> 8\n"},
        "ByT5": {},
    }[kind]


@pytest.mark.filterwarnings("ignore:.*sacremoses")
@pytest.mark.parametrize("kind", ["M2M100", "Bartpho", "Marian", "Phobert", "ByT5"])
def test_what_runs_in_python_is_scored_as_it_loads_but_not_adapted(kind, pieces, write, command):
    folder = [write(f"m/{name}", file) for name, file in folder_of(kind, pieces).items()][-1].parent
    theirs, names = AutoTokenizer.from_pretrained(folder), ("English", "Thai")
    assert command("pin", folder).code == 0
    lab = Lab([Corpus(name, held_out=PARALLEL / f"{name}.txt") for name in names])
    for source in (folder, "m"):
        table = lab.score(source).set_index("corpus")
        for name in names:
            ids = theirs.encode(sample(name), add_special_tokens=False)
            assert (load_tokenizer(source).encode(sample(name)), table["tokens"][name]) == (
                ids,
                len(ids),
            )
    assert (
        table["unknown_rate"]["Thai"] == 0
        if kind == "ByT5"
        else table["unknown_rate"]["Thai"] > 0.8
    )
    for words in (["extend", "m", ENGLISH, "--add", 5], ["export", "m"]):
        assert ONLY_SCORED in command(*words, "--out", folder.with_name("out")).err


def test_a_model_file_is_not_read_alone_beside_a_config_that_fails(pieces, write):
    files = folder_of("M2M100", pieces)
    del files["vocab.json"]
    folder = [write(f"m/{name}", file) for name, file in files.items()][-1].parent
    with pytest.raises(LabError, match="transformers"):
        load_tokenizer(folder)


def test_merges_go_by_score_where_the_ids_do_not(pieces, write, command, tmp_path):
    proto = pieces.proto
    for piece in proto.pieces:  # As in Mistral's, where runs of spaces come first but merge last.
        if len(piece.piece) > 1 and not piece.piece.strip("▁"):
            piece.score = -1e9
    folder = write("m/tokenizer.model", proto.SerializeToString()).parent
    write(
        "m/tokenizer_config.json",
        '{"tokenizer_class": "LlamaTokenizer", "add_prefix_space": false}',
    )
    command("extend", folder, PARALLEL / "Thai.txt", "--add", 20, "--out", out := tmp_path / "out")
    code = next((SAMPLES / "Code").glob("*.py*")).read_text("utf-8")
    for each, loaded in ((folder, load_tokenizer(folder)), (out, load_tokenizer(out))):
        assert loaded.encode(code) == SentencePieceTokenizer(
            (each / "tokenizer.model").read_bytes()
        ).encode(code)
    theirs = AutoTokenizer.from_pretrained(out).encode(code, add_special_tokens=False)
    assert theirs == load_tokenizer(out).encode(code)


@pytest.mark.cold
def test_a_folder_is_read_under_any_user_name_and_locale(samples, tmp_path, monkeypatch):
    samples.export(Recipe(max_length=4321), tmp_path / "m")
    (tmp_path / "m" / "config.json").write_text('{"model_type": "llama", "n": "locale"}')
    (tmp_path / "m" / "manifest.json").unlink()
    (home := tmp_path / "Jürgen 李").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(home))
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    assert Lab().resolver(tmp_path / "m").config["model_max_length"] == 4321


@pytest.mark.download
@pytest.mark.parametrize("model", ["FacebookAI/xlm-roberta-base", "google-t5/t5-small"])
def test_each_snippet_of_an_adapted_readme_gives_the_models_ids(
    model, download, command, tmp_path, monkeypatch
):
    download(model)
    command("prune", model, ENGLISH, "--vocab-size", 20_000, "--out", out := tmp_path / "out")
    monkeypatch.chdir(out)
    ours, text = load_tokenizer(out), lines("English")[0]
    blocks = re.findall(r"```python\n(.*?)```", Path("README.md").read_text("utf-8"), re.DOTALL)
    assert len(blocks) == (2 if "t5" in model else 1)
    for code in blocks:
        exec(code, names := {})
        is_bare = isinstance(names["tokenizer"], sentencepiece.SentencePieceProcessor)
        before, after = ([], []) if is_bare else ours.around
        assert names["tokenizer"].encode(text) == [*before, *ours.encode(text), *after]
