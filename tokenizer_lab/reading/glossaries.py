"""Lists of terms: a corpus's glossary, and the terms that a recipe keeps whole."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tokenizer_lab.errors import LabError
from tokenizer_lab.reading.corpus_model import Corpus, Notes
from tokenizer_lab.reading.extracting import Purpose
from tokenizer_lab.reading.shards import Readable, plan, read_whole

_BETWEEN_TERMS = re.compile(r";|(?<!\d),|,(?!\d)|[，、،]")  # But "1,2-diol" is one.


def read(path: Path) -> tuple[str, ...]:
    return terms_in(plan(path, Corpus("Terms", path), Notes(), Purpose.TERMS), Notes())


def shards_of(corpus: Corpus) -> Sequence[Readable]:
    """The shards of the corpus's glossary, if it has one."""
    if not corpus.glossary:
        return []
    options = corpus.beside(corpus.glossary)
    options = replace(options, text_column=corpus.glossary_column or options.text_column)
    return plan(corpus.glossary, options, Notes(), Purpose.TERMS)


def terms_in(shards: Sequence[Readable], notes: Notes) -> tuple[str, ...]:
    """The distinct terms: one a line, or all on one line. A tab starts a definition."""
    text = b"\n".join(passage.text for passage in read_whole(shards, None, notes)).decode()
    listed = [line.strip().partition("\t")[0] for line in text.split("\n") if line.strip()]
    if len(listed) == 1 and not notes.columns:
        listed = _BETWEEN_TERMS.split(listed[0])
    if not (terms := tuple(dict.fromkeys(filter(None, map(str.strip, listed))))):
        raise LabError("The glossary or list of terms is empty. List one term a line.")
    return terms
