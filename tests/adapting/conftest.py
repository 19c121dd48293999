import json

import pytest
from support import PARALLEL, SAMPLES

from tokenizer_lab import Lab, Recipe

TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)


@pytest.fixture(scope="session")
def model_files(tmp_path_factory):
    """A small model's tokenizer, with one special token after the learned ones, as GPT-2 has."""
    recipe = Recipe(
        vocab_size=3000,
        special_tokens=("<|endoftext|>", "<|im_start|>", "<|im_end|>"),
        roles={"eos": "<|im_end|>", "pad": "<|endoftext|>"},
        chat_template=TEMPLATE,
        max_length=512,
    )
    corpora = {"English": PARALLEL / "English.txt", "Code": SAMPLES / "Code"}
    files = Lab(corpora, workspace=tmp_path_factory.mktemp("model")).resolver(recipe).exported()
    spec, config = (json.loads(files[n]) for n in ("tokenizer.json", "tokenizer_config.json"))
    last = spec["added_tokens"][0] | {"id": 3000, "content": "<|last|>"}
    spec["added_tokens"].append(last)
    spec["post_processor"] = {
        "type": "RobertaProcessing",
        "cls": ["<|last|>", 3000],
        "sep": ["<|im_end|>", 2],
        "trim_offsets": False,
        "add_prefix_space": False,
    }
    config["added_tokens_decoder"] = {
        str(token["id"]): {key: value for key, value in token.items() if key != "id"}
        for token in spec["added_tokens"]
    }
    shape = {"hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 4}
    return {
        "tokenizer.json": spec,
        "tokenizer_config.json": config | {"padding_side": "left", "their_own_key": [1, 2]},
        "config.json": shape | {"tie_word_embeddings": False, "model_type": "llama"},
    }


@pytest.fixture
def base(model_files, write):
    for name, value in model_files.items():
        path = write(f"base/{name}", json.dumps(value))
    return path.parent
