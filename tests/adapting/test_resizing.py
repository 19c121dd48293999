"""The docs' lines, on tiny models."""

import json
import re

import pytest
from support import PARALLEL, SAMPLES, lines, needs

from tokenizer_lab.adapting import resizing
from tokenizer_lab.candidates.origin import Way

pytestmark = needs("torch")
DOCS = (SAMPLES.parent / "docs" / "adapting.md").read_text("utf-8")
CODE = re.findall(r"```python\n(.*?)\n```", DOCS, re.DOTALL)[0]
ENGLISH = PARALLEL / "English.txt"


@pytest.fixture(params=["tied", "untied", "with a bias"])
def model(request):
    import torch
    import transformers

    torch.manual_seed(0)
    sizes = {"vocab_size": 3008, "hidden_size": 16, "num_attention_heads": 2}
    sizes |= {"num_hidden_layers": 1, "intermediate_size": 16}
    sizes |= {"bos_token_id": 3000, "eos_token_id": [2, 3000], "pad_token_id": 3000}
    if request.param == "with a bias":
        found = transformers.PhiForCausalLM(transformers.PhiConfig(**sizes))
        torch.nn.init.normal_(found.lm_head.bias)
        return found.eval()
    config = transformers.LlamaConfig(tie_word_embeddings=request.param == "tied", **sizes)
    return transformers.LlamaForCausalLM(config).eval()


def logits(model, folder, text):
    from transformers import AutoTokenizer

    return model(**AutoTokenizer.from_pretrained(folder)(text, return_tensors="pt")).logits[0]


def fitted(model, function, folder):
    """Saved and loaded again, as it would be."""
    exec(CODE, names := {})
    names[function](model, folder)
    model.save_pretrained(folder / "model")
    return type(model).from_pretrained(folder / "model")


def test_an_export_holds_the_same_lines():
    assert resizing.code(Way.EXTEND, Way.SHRINK) == CODE


def test_a_grown_model_keeps_its_logits(model, command, base, tmp_path):
    out, text = tmp_path / "out", lines("English")[0]
    command(
        "extend", base, PARALLEL / "Thai.txt", "--add", 40, "--only-script", "Thai", "--out", out
    )
    before = logits(model, base, text)
    after = logits(fitted(model, "grow", out), out, text)
    assert after.shape[1] == 3041
    assert after[:, :3001].allclose(before[:, :3001], atol=1e-6)
    for token in json.loads((out / "new_tokens.json").read_bytes())["tokens"]:
        assert after[:, token["id"]].allclose(before[:, token["old_ids"]].mean(1), atol=1e-5)


def test_a_shrunk_model_keeps_its_logits_and_its_special_ids(model, command, base, tmp_path):
    out, text = tmp_path / "out", "in the and of the"
    command("prune", base, ENGLISH, "--vocab-size", 1000, "--out", out)
    before, old_ids = logits(model, base, text), json.loads((out / "id_map.json").read_bytes())
    shrunk = fitted(model, "shrink", out)
    assert logits(shrunk, out, text).allclose(before[:, old_ids["old_ids"]], atol=1e-6)
    for config in (shrunk.config, shrunk.generation_config):
        assert (config.bos_token_id, config.eos_token_id) == (999, [2, 999])


def test_the_readme_of_a_chain_takes_the_model_through_both_steps(model, command, base, tmp_path):
    thai, out, text = PARALLEL / "Thai.txt", tmp_path / "out", "in the and of the"
    command("extend", base, thai, "--add", 40, "--only-script", "Thai", "--out", tmp_path / "first")
    command("prune", tmp_path / "first", ENGLISH, thai, "--vocab-size", 1000, "--out", out)
    before, readme = logits(model, base, text), (out / "README.md").read_text("utf-8")
    exec(re.findall(r"```python\n(.*?)```", readme, re.DOTALL)[1], names := {})
    for function in re.findall(r"`(\w+)\(model", readme):
        names[function](model, out)
    old_ids = json.loads((out / "id_map.json").read_bytes())["old_ids"]
    kept = [index for index in old_ids if index < 3001]
    assert len(kept) < len(old_ids) == model.config.vocab_size
    assert logits(model, out, text)[:, : len(kept)].allclose(before[:, kept], atol=1e-6)
