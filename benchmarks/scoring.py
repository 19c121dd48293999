"""Scoring a ready-made tokenizer, against its library's bare batch encoding of the same strings."""

from functools import partial

from benchmarks.contestants import timed
from benchmarks.sets import Sets
from benchmarks.speed import within
from tokenizer_lab import Recipe
from tokenizer_lab.metrics.encoded import scores_by_encoding
from tokenizer_lab.tokenizer import JsonTokenizer

MODELS = ("openai-community/gpt2", "google-bert/bert-base-multilingual-cased")
MODELS += ("FacebookAI/xlm-roberta-base",)
OURS = Recipe(algorithm="mingram", vocab_size=32_000)


def main(sets: Sets) -> None:
    lab = sets.lab(sets.large())
    texts = lab.engine.texts
    strings = [run for each in texts.values() for run in each.text.runs()]
    tokenizers = {name.partition("/")[2]: lab.resolver(name).tokenizer for name in MODELS}
    for name, tokenizer in (tokenizers | {"a tokenizer.model": lab.train(OURS)}).items():
        bare = tokenizer.backend.encode
        if isinstance(tokenizer, JsonTokenizer):
            bare = partial(tokenizer.backend.encode_batch, add_special_tokens=False)
        ours = partial(scores_by_encoding, texts, tokenizer)
        pairs = [(timed(ours), timed(partial(bare, strings))) for _ in range(2)]
        within(f"{name}, s", *map(min, zip(*pairs, strict=True)), 1.3)
