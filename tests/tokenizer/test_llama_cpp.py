"""What an export tells llama.cpp's converter."""

import json

import pytest
from transformers import AutoTokenizer

from tokenizer_lab import Recipe


@pytest.mark.parametrize("add_bos", [False, True])
@pytest.mark.parametrize("add_eos", [False, True])
def test_llama_cpp_adds_a_start_token_only_if_the_tokenizer_does(
    samples, tmp_path, add_bos, add_eos
):
    folder = tmp_path / "export"
    samples.export(Recipe(vocab_size=500, add_bos=add_bos, add_eos=add_eos), folder)
    config = json.loads((folder / "tokenizer_config.json").read_bytes())
    assert config.get("add_bos_token", True) is add_bos  # Unless told, llama.cpp adds one.
    loaded = AutoTokenizer.from_pretrained(folder)
    assert loaded.decode(loaded.encode("a")) == "<s>" * add_bos + "a" + "</s>" * add_eos
