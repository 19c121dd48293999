"""Warnings for where the numbers mislead."""

from collections.abc import Mapping, Sequence

from tokenizer_lab.corpus.survey import Survey
from tokenizer_lab.errors import listing
from tokenizer_lab.metrics.tally import Scores, Tally

MEMORISED = 0.75  # Tokens per byte on training text ÷ on held-out text. Sound runs are near 0.9.
LEAST_HELD_OUT_BYTES = 3000
LEAST_PASSAGES = 5
OVERLAP = 0.02


def about_corpora(surveys: Mapping[str, Survey]) -> list[str]:
    found = []
    if names := [name for name, survey in surveys.items() if survey.scored_on_training_text]:
        found.append(
            f"Nothing is held out for {listing(names, 5)}: scores are on the training text, "
            "which flatters them."
        )
    if names := [name for name, survey in surveys.items() if _is_too_little(survey)]:
        found.append(
            f"Too little held-out text for {listing(names, 5)}: figures and intervals are rough. "
            "Add text, 50 KB or more a corpus."
        )
    for name, survey in surveys.items():
        if survey.overlap_share > OVERLAP:
            found.append(
                f"{survey.overlap_share:.0%} of the held-out lines of {name} are also in its "
                "training text, which flatters its scores. Use a held-out file that is separate."
            )
    return found


def about_size(scores: Scores, asked: int) -> list[str]:
    if scores.vocab_size >= asked:
        return []
    return [
        f"Merges ran out: the text supports only {scores.vocab_size:,} tokens of the {asked:,} "
        "asked for. Add text or choose a smaller vocabulary."
    ]


def about_memorising(scores: Scores, shares: Mapping[str, float]) -> list[str]:
    names = [name for name, tally in scores.tallies.items() if shares[name] and _memorised(tally)]
    if not names:
        return []
    return [
        f"Memorised: {listing(names, 5)}. Training text packs far better than held-out text: "
        "slots go to words that won't come again, or the held-out file is of another kind. Add "
        "text, or lower the share or the size."
    ]


def about_untrained(names: Sequence[str]) -> list[str]:
    if not names:
        return []
    return [
        f"No training text for {listing(names, 7)}: scored, but outside the mix. A script that "
        "is not trained on can jump on one stray merge."
    ]


def about_thinning(exact_from: Mapping[str, int]) -> list[str]:
    if not exact_from:
        return []
    return [
        f"To bound memory, the rarest words of {listing(exact_from, 5)} were thinned out: those "
        f"seen fewer than {max(exact_from.values())} times count by a sample. Scores are exact."
    ]


def about_lost_text(scores: Scores, who: str) -> list[str]:
    found = []
    rates = {name: t.unknown_characters / t.characters for name, t in scores.tallies.items()}
    if unknown := sorted((name for name in rates if rates[name] >= 0.001), key=rates.__getitem__):
        worst = listing((f"{name} ({rates[name]:.1%})" for name in reversed(unknown)), 4)
        found.append(
            f"{who} turns characters into unknown tokens in {worst}: those counts look too good."
        )
    elif lossy := [name for name, tally in scores.tallies.items() if not tally.lossless]:
        found.append(
            f"{who} does not give back all of {listing(lossy, 4)}: those counts look too good."
        )
    return found


def _is_too_little(survey: Survey) -> bool:
    held_out = survey.held_out
    return len(held_out.data) < LEAST_HELD_OUT_BYTES or len(held_out.passage_ends) < LEAST_PASSAGES


def _memorised(tally: Tally) -> bool:
    return 0 < tally.seen_tokens * tally.bytes < MEMORISED * tally.tokens * tally.seen_bytes
