"""What the options that limit a token's shape cost, and which doubtful tokens they remove."""

from benchmarks.sets import Sets, note
from benchmarks.superwords import changes_in, listed
from tokenizer_lab import Recipe
from tokenizer_lab.analysis.audit import Finding, audit

SIZE = 32_000
OPTIONS = [{}, {"whole_characters": True}, {"max_token_bytes": 32}, {"max_token_bytes": 16}]
FINDINGS = (Finding.PARTIAL_CHARACTER, Finding.LONG)


def main(sets: Sets) -> None:
    lab = sets.lab(sets.large())
    for options in OPTIONS:
        recipe = Recipe(vocab_size=SIZE, **options)
        table = lab.score(recipe, baseline=Recipe(vocab_size=SIZE))
        result = audit(lab.resolver(recipe), with_text=False)
        counts = ", ".join(f"{finding} {len(result.doubtful(finding))}" for finding in FINDINGS)
        note(f"{options or 'no option'}: the mean change", table["change"].mean(), counts, "+.1%")
        print("   ", listed(changes_in(table)))
