"""The one table of cautions in words. None of them changes a verdict."""

from collections.abc import Iterable

from tokenizer_lab.errors import listing
from tokenizer_lab.tokenizer import Caution, Concern
from tokenizer_lab.tokenizer.readable import visible

MOST_TERMS = 20  # An export's manifest lists them all.
_SENTENCES = {
    Concern.NOTHING_HELD_OUT: "Nothing is held out for {corpora}: scores are on the training "
    "text, so they look too good.",
    Concern.LITTLE_HELD_OUT: "Too little held-out text for {corpora}: figures and intervals are "
    "rough. Add text, 50 KB or more a corpus.",
    Concern.REPEATED: "Held-out lines that also occur in the training text are not scored, which "
    "leaves out part of {corpora}.",
    Concern.NOT_RUNNING_TEXT: "{corpora} is not running text. {first}",
    Concern.UNLIKE_TRAINING_TEXT: "The held-out text of {corpora} is unlike its training text, so "
    "its figures are wrong, and no gate on it is measured. The two may differ in encoding, script "
    "or how letters are composed. Held out: “{example[0]}”. Trained on: “{example[1]}”. Remove "
    "the held-out file, or give one like the training text.",
    Concern.UNTRAINED: "No training text for {corpora}. The held-out text is still scored, but "
    "has no share of the mix. If the mix has no text in the same script, one chance merge can "
    "change the token count sharply.",
    Concern.SERVED_UNTRAINED: "The traffic includes {corpora}, but the tokenizer was trained on "
    "no such text. Add training text and give it a share of the mix, or set that traffic to 0.",
    Concern.UNALIGNED: "No premium for {corpora}: it is not scored on the same lines as the rest "
    "of its parallel set. Give a held-out file to every member of the set, or to none.",
    Concern.NO_PIVOT: "No premium for {corpora}: the language that its parallel set is compared "
    "with was removed. Add that language to the set again, or delete the set's pivot in lab.toml.",
    Concern.NO_RANGE: "The range to expect with more training text is not known, because the lab "
    "could not retrain both tokenizers on a quarter of their text. Either a quarter is too little "
    "for SentencePiece, or some of the text is switched off or was removed.",
    Concern.RECIPE_UNREADABLE: "The recipe in the manifest.json of {who} can't be read, so it is "
    "judged as a ready-made tokenizer. Export it again.",
    Concern.CONFIG_UNREAD: "{who} was read from its SentencePiece model alone, without the added "
    "tokens and the chat template in the files beside it. Give the model's tokenizer.json to "
    "include them.",
    Concern.SWITCHED_OFF: "Switched off, and so not judged: {corpora}.",
    Concern.NO_FULL_SIZE: "No full size for {corpora}, so natural and temperature mixes count "
    "only the lab's sample of that text, which then gets a tiny share. Give every corpus a full "
    "size.",
    Concern.TRAINED_ON_OFF: "{who} was also trained on text that is switched off: {corpora}. "
    "Switch that text on to judge the whole mix.",
    Concern.OTHER_TEXT: "{who} was trained on text for {corpora} that has since changed or gone. "
    "It is scored as it is, but the lab can't tell that the held-out text is new to it.",
    Concern.SAW_HELD_OUT: "{who} was trained on text for {corpora} that is held out here, so its "
    "figures look too good. Retrain it with that text held out, and judge the result.",
    Concern.NEVER_STORED: "An earlier release saved only the recipe of “{first}”, and its text for "
    "{corpora} has changed since. The current text gives a different tokenizer, so the saved "
    "downstream scores don't apply to it. Bring the old text back, or retrain the tokenizer.",
    Concern.RECIPE_EDITED: "The recipe of “{first}” was edited in lab.toml. The tokenizer stays as "
    "it was saved until you retrain it.",
    Concern.HIDES_A_PATH: "“{first}” is the tokenizer saved under that name. For the file or "
    "folder of the same name, give ./{first}",
    Concern.THINNED: "To bound memory, the rarest words of {corpora} were thinned out, so their "
    "counts come from a sample. Words seen {0} times or more are all counted. Scores are exact.",
    Concern.SAMPLED: "To bound memory, the tokenizer was trained on a sample of {0:g} MB. Scores "
    "are exact.",
    Concern.MERGES_RAN_OUT: "Merges ran out: the text supports only {0:,} slots of the {1:,} "
    "asked for. Add text or choose a smaller vocabulary.",
    Concern.MEMORISED: "The tokenizer has memorised {corpora}: that training text takes far "
    "fewer tokens per byte than new text, so slots go to words that won't come again. Add more of "
    "that text, lower its share, or choose a smaller vocabulary.",
    Concern.RARE_CHARACTERS: "{0:,} slots hold a character that the text has three times or "
    "fewer. A model can hardly learn such tokens. Set the character coverage to {1:.10g}, or add "
    "text.",
    Concern.UNKNOWN_TOKENS: "{who} turns characters into unknown tokens in {corpora}, so its "
    "token counts there look too good. Tables mark such counts with ⚠.{loss}",
    Concern.LOST_TEXT: "{who} does not give back all of {corpora}: it drops or changes "
    "characters or spaces, so its token counts there look too good. Tables mark such counts with "
    "⚠.{loss}",
    Concern.RECOMPOSED: "{who} normalises {corpora}: the text comes back with some letters "
    "composed differently. It is not lossless byte for byte, but nothing is lost.",
    Concern.DECOMPOSED: "The letters of {corpora} are largely decomposed, and nothing normalises "
    "them. So a word gets different tokens when it is typed in the usual, composed form. One form "
    "needs many more tokens than the other. Turn on the option that normalises to NFC, which BPE "
    "and WordPiece have.",
    Concern.TERMS_CUT: "The split rule cuts these terms, so no token can hold them: {terms}.",
    Concern.TERMS_TOO_LONG: "With the space before them, these terms are longer than a token may "
    "be: {terms}.",
    Concern.TERMS_WITHOUT_ROOM: "The vocabulary is too small to keep these terms whole: {terms}.",
    Concern.SUPERWORDS: "Superword tokens can span words. A prompt that ends inside such a token, "
    "as with “of” from “of the”, is split in a way that the model rarely saw. The model may then "
    "continue it badly, unless your server heals the last token. Fewer tokens promise nothing "
    "about quality.",
    Concern.SUPERWORDS_LACK_TEXT: "Superwords need {0:.1%} more tokens than plain BPE here, "
    "because there is too little text for this size. They save tokens on the training text, but "
    "its phrases seldom come again. Add text, or lower the size.",
    Concern.NO_SPECIAL_TOKENS: "{who} comes from a ranks file, which knows no special tokens. So "
    "a marker such as <|endoftext|> is cut like plain text. Add the model's folder to get its "
    "special tokens.",
    Concern.OTHER_SIZE: "The baseline has {0:,} slots and this tokenizer {1:,}. A larger "
    "vocabulary tends to need fewer tokens, so the changes reflect the size as well "
    "as the mix.",
    Concern.EXTENSION_RAN_OUT: "The usage (the text to extend for) gives only {0:,} new tokens. "
    "With them, every word of that text is already one token.",
    Concern.EXTENSION_CAPPED: "The tokenizer's split rule caps the gain: it cuts the held-out "
    "usage into {0:,} pieces, and no token can span two. At best, extending saves {1:.0%} "
    "of the tokens that the usage takes now.",
    Concern.BETTER_SPLIT_RULE: "A new tokenizer can go further. The lab's default split rule, "
    "which keeps combining marks inside words, cuts the same text into {0:,} pieces.",
    Concern.BYTES_MISSING: "The base has no token for {0} of the bytes that text can hold, such as "
    "{first}. It drops them or reads them as unknown, and so does the adapted tokenizer.",
    Concern.NEW_ROWS: "The model has yet to learn the new tokens. Train it further on text that "
    "holds them before you serve such text.",
    Concern.UNFAMILIAR_SPLITS: "The held-out lines are split as before, so the model's outputs for "
    "them stay the same. Other text may need a removed token, and then gets other outputs. "
    "Try the model on your own tasks before you ship it.",
    Concern.CHANGED_SPLITS: "{0:.1%} of the held-out lines of {corpora} are now split differently, "
    "so the model's outputs for them change, sometimes by a lot. "
    "Keep more slots, or try the model on your own tasks before you ship it.",
    Concern.OWN_MODEL: "Memory and cost are estimated for this tokenizer's own model, whose width "
    "is {0:,}. Only the limits and the prices come from the budget in your settings.",
    Concern.LITTLE_PROBE_TEXT: "Too little text to trust the probe: {0:.2g} MB, where it needs "
    "{1:g} MB or more. The model will memorise it.",
    Concern.FEW_PROBE_STEPS: "The probe is short: in {0} steps its model learns little more than "
    "token counts.",
}


def caution_sentences(cautions: Iterable[Caution], who: str = "This tokenizer") -> list[str]:
    """A sentence for each caution. What the baseline has too is told once."""
    cautions = list(cautions)
    sentences = []
    for caution in cautions:
        other_side = caution._replace(of_baseline=not caution.of_baseline)
        if other_side not in cautions:
            sentences.append(_sentence(caution, who))
        elif not caution.of_baseline:
            sentences.append(_sentence(caution, f"{who}, like the baseline,"))
    return list(dict.fromkeys(sentences))


def _sentence(caution: Caution, who: str) -> str:
    names = caution.corpora
    loss = ""
    if caution.example:
        text, again = map(visible, caution.example)
        loss = f" In {names[0]}, “{text}” comes back as “{again}”."
    if caution.concern in (Concern.UNKNOWN_TOKENS, Concern.REPEATED):
        rates = (f"{rate:.1%}" if rate >= 0.001 else "under 0.1%" for rate in caution.figures)
        names = [f"{name} ({rate})" for name, rate in zip(names, rates, strict=True)]
    parts = {"corpora": listing(names, 2), "who": "The baseline" if caution.of_baseline else who}
    parts["terms"] = listing((f"“{term}”" for term in caution.terms), MOST_TERMS)
    parts["first"] = next(iter(caution.terms), "")
    return _SENTENCES[caution.concern].format(
        *caution.figures, **parts, loss=loss, example=caution.example
    )
