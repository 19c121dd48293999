"""Cautions in words."""

from collections.abc import Iterable

from tokenizer_lab.caution import Caution, Concern
from tokenizer_lab.errors import listing

_SENTENCES = {
    Concern.NOTHING_HELD_OUT: "Nothing is held out for {corpora}: scores are on the training "
    "text, which flatters them.",
    Concern.LITTLE_HELD_OUT: "Too little held-out text for {corpora}: figures and intervals are "
    "rough. Add text, 50 KB or more a corpus.",
    Concern.OVERLAP: "{0:.0%} of the held-out lines of {corpora} are also in its training text, "
    "which flatters its scores. Use a held-out file that is separate.",
    Concern.UNTRAINED: "No training text for {corpora}: scored, but outside the mix. A script "
    "that is not trained on can jump on one stray merge.",
    Concern.THINNED: "To bound memory, the rarest words of {corpora} were thinned out: those seen "
    "fewer than {0} times count by a sample. Scores are exact.",
    Concern.SAMPLED: "To bound memory, it was trained on a sample of {0:g} MB. Scores are exact.",
    Concern.MERGES_RAN_OUT: "Merges ran out: the text supports only {0:,} tokens of the {1:,} "
    "asked for. Add text or choose a smaller vocabulary.",
    Concern.MEMORISED: "Memorised: {corpora}. Training text packs far better than held-out text: "
    "slots go to words that won't come again, or the held-out file is of another kind. Add text, "
    "or lower the share or the size.",
    Concern.UNKNOWN_TOKENS: "{who} turns characters into unknown tokens in {corpora}: those "
    "counts look too good.",
    Concern.LOST_TEXT: "{who} does not give back all of {corpora}: those counts look too good.",
    Concern.OTHER_SIZE: "The baseline has {0:,} tokens and this tokenizer {1:,}. The larger "
    "vocabulary hides regressions.",
    Concern.EXTENSION_RAN_OUT: "Merges ran out after {0:,}. More usage text would give more.",
    Concern.EXTENSION_CAPPED: "The tokenizer's split rule caps the gain: it cuts this text into "
    "{0:,} pieces before any merge. No number of merges saves over {1:.0%}.",
    Concern.BETTER_SPLIT_RULE: "Our default split rule cuts the same text into {0:,} pieces.",
    Concern.LITTLE_PROBE_TEXT: "Too little text to trust the probe: {0:.2g} MB, where it needs "
    "{1:g} MB or more. The model will memorise it.",
    Concern.FEW_PROBE_STEPS: "In {0} steps the model learns little more than token counts.",
}


def worded(cautions: Iterable[Caution]) -> list[str]:
    return list(dict.fromkeys(map(_sentence, cautions)))


def _sentence(caution: Caution) -> str:
    names = caution.corpora
    if caution.concern is Concern.UNKNOWN_TOKENS:
        names = [f"{name} ({rate:.1%})" for name, rate in zip(names, caution.figures, strict=True)]
    who = "The baseline" if caution.of_baseline else "This tokenizer"
    return _SENTENCES[caution.concern].format(*caution.figures, corpora=listing(names, 5), who=who)
