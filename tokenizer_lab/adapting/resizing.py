"""The lines that fit a `transformers` model to an adapted tokenizer. The docs show the same."""

from tokenizer_lab.candidates import Way

_START = """import json
from pathlib import Path


def tables(model):
    \"\"\"Each tensor that has a row for each token. A tied one is listed once.\"\"\"
    layers = model.get_input_embeddings(), model.get_output_embeddings()
    return [each.data for each in {p for layer in layers if layer for p in layer.parameters()}]
"""
_GROW = """def grow(model, folder):
    tokens = json.loads(Path(folder, "new_tokens.json").read_bytes())["tokens"]
    rows = max([model.get_input_embeddings().num_embeddings] + [t["id"] + 1 for t in tokens])
    model.resize_token_embeddings(rows, mean_resizing=False)
    for table in tables(model):
        for token in tokens:
            table[token["id"]] = table[token["old_ids"]].mean(0)
"""
_SHRINK = """def shrink(model, folder):
    old_ids = json.loads(Path(folder, "id_map.json").read_bytes())["old_ids"]
    for table in tables(model):
        table[: len(old_ids)] = table[old_ids]
    layer, new = model.get_input_embeddings(), {old: new for new, old in enumerate(old_ids)}
    layer.padding_idx = new.get(layer.padding_idx)
    model.resize_token_embeddings(len(old_ids))
    for config in filter(None, [model.config, getattr(model, "generation_config", None)]):
        for name, ids in vars(config).items():
            if name.endswith("_token_id") and ids is not None:
                setattr(config, name, [new[i] for i in ids] if type(ids) is list else new.get(ids))
"""
FUNCTIONS = {Way.EXTEND: ("grow", _GROW), Way.SHRINK: ("shrink", _SHRINK)}


def code(*ways: Way) -> str:
    return "\n\n".join([_START, *(FUNCTIONS[way][1] for way in ways)]).rstrip()
