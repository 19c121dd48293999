"""Our tokenizer beside public ones of about its size, on news that none was tuned on here."""

from benchmarks.sets import Sets
from tokenizer_lab import Recipe

SIZE = 128_000


def main(sets: Sets) -> None:
    lab = sets.lab(sets.large())
    news = sets.news()
    tokenizers = {"ours": lab.train(Recipe(vocab_size=SIZE))}
    tokenizers |= {source: lab.resolver(source).tokenizer for source in sets.public}
    for name, tokenizer in tokenizers.items():
        tokens = news.score(tokenizer).set_index("corpus")["tokens"]
        print(f"  {name}, {tokenizer.vocab_size:,} slots: {tokens.sum():,} tokens")
        print("   ", ", ".join(f"{language} {count:,}" for language, count in tokens.items()))
