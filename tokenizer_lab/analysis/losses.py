"""What a tokenizer loses of the held-out text, with an example."""

from itertools import zip_longest

from tokenizer_lab.corpus.normalising import composed
from tokenizer_lab.engine import Engine, Subject
from tokenizer_lab.tokenizer import readable
from tokenizer_lab.tokenizer.base import Tokenizer
from tokenizer_lab.tokenizer.caution import Caution, Concern

CONTEXT = 14  # Characters on each side of a difference.


def losses(engine: Engine, subject: Subject, *, of_baseline: bool = False) -> list[Caution]:
    """Between them, these name every corpus that carries a ⚠."""
    tallies, found = engine.scores(subject).tallies, []
    rates = {name: t.unknown_characters / t.characters for name, t in tallies.items()}
    unknown = sorted((name for name in rates if rates[name]), key=lambda name: -rates[name])
    changed = [name for name in tallies if tallies[name].loses_text and not rates[name]]
    for concern, names in ((Concern.UNKNOWN_TOKENS, unknown), (Concern.LOST_TEXT, changed)):
        if names:
            example = _example(engine, subject, names[0], concern)
            found.append(Caution(concern, names, [rates[n] for n in names], of_baseline, example))
    return found


def _example(engine: Engine, subject: Subject, corpus: str, concern: Concern) -> tuple[str, ...]:
    def find() -> tuple[str, ...]:
        tokenizer = engine.tokenizer(subject)
        look = _unknown if concern is Concern.UNKNOWN_TOKENS else _changed
        texts = (*survey.held_out.passages(), *survey.held_out.runs())
        return next(filter(None, (look(tokenizer, text) for text in texts)), ())

    survey = engine.collection.surveys[corpus]
    return engine.cache.get(("loss", engine.key(subject), survey.scoring_key), find)


def _unknown(tokenizer: Tokenizer, text: str) -> tuple[str, ...]:
    """The stretch of `text` up to its first unknown token, and how it comes back."""
    lost = next((token for token in readable.split(tokenizer, text) if token.unknown), None)
    if not lost:
        return ()
    data, unknown = text.encode(), tokenizer.pieces[lost.id].decode("utf-8", "replace")
    before = data[: lost.start].decode("utf-8", "ignore")[-CONTEXT:]
    word = lost.text if len(lost.text) <= 2 * CONTEXT else f"{lost.text[: 2 * CONTEXT]}…"
    return before + word, before + unknown


def _changed(tokenizer: Tokenizer, text: str) -> tuple[str, ...]:
    """The stretch of `text` where it first comes back otherwise, and how."""
    # Composed alike, since two forms of one letter would look the same.
    text, again = composed(text), composed(tokenizer.decode(tokenizer.encode(text)))
    place = next((i for i, (a, b) in enumerate(zip_longest(text, again)) if a != b), 0)
    around = slice(max(place - CONTEXT, 0), place + CONTEXT)
    return () if again == text else (text[around], again[around])
