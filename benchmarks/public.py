"""Our tokenizer beside public ones of about its size, on news that none was tuned on here."""

from benchmarks.sets import Sets
from tokenizer_lab import Corpus, Recipe
from tokenizer_lab.reading import ntrex

SIZE = 128_000


def main(sets: Sets) -> None:
    lab, paths = sets.lab(sets.large()), {name: sets.language(name) for name in ntrex.languages()}
    news = sets.lab([Corpus(name, held_out=path) for name, path in paths.items() if path.exists()])
    tokenizers = {"ours": lab.train(Recipe(vocab_size=SIZE))}
    tokenizers |= {source: lab.resolver(source).tokenizer for source in sets.public}
    for name, tokenizer in tokenizers.items():
        tokens = news.score(tokenizer).set_index("corpus")["tokens"]
        print(f"  {name}, {tokenizer.vocab_size:,} slots: {tokens.sum():,} tokens")
        print("   ", ", ".join(f"{language} {count:,}" for language, count in tokens.items()))
