"""Feeds each of the other three algorithms the form of the corpora that it trains on."""

from tokenizer_lab import mix
from tokenizer_lab.corpus.collection import Collection
from tokenizer_lab.recipe import Recipe
from tokenizer_lab.tokenizer.base import Tokenizer
from tokenizer_lab.training import sentence_piece, wordpiece
from tokenizer_lab.training.weighted import Weighted, within


def train(collection: Collection, recipe: Recipe, size: int, table_bytes: int) -> Tokenizer:
    shares = mix.mix_shares(recipe.mix, collection.train_bytes)
    if recipe.algorithm == "unigram":
        budget = min(sentence_piece.UNIGRAM_BYTES, sum(collection.train_bytes.values()))
        quotas = {name: round(share * budget) for name, share in shares.items()}
        samples = collection.samples(sentence_piece.UNIGRAM_BYTES)
        return sentence_piece.train_unigram(samples, quotas, recipe, size)
    is_wordpiece = recipe.algorithm == "wordpiece"
    room = table_bytes if is_wordpiece else sentence_piece.BPE_TABLE_BYTES
    tables = within(collection.counts(recipe.split_rule), room)
    weighted = Weighted.of(tables, mix.multipliers(shares, collection.train_bytes))
    return (wordpiece.train if is_wordpiece else sentence_piece.train_bpe)(weighted, recipe, size)
