"""What was read of each corpus, as a row and in words, so that a misread shows at once."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from tokenizer_lab import limits
from tokenizer_lab.corpus import languages
from tokenizer_lab.corpus.collection import Collection
from tokenizer_lab.corpus.joining import Matches, Use
from tokenizer_lab.corpus.survey import Survey
from tokenizer_lab.downloading.datasets import Dataset
from tokenizer_lab.downloading.ntrex import UNLIKE_THE_WEB
from tokenizer_lab.errors import listing, name_key
from tokenizer_lab.metrics.catalogue import Metric
from tokenizer_lab.reading.columns import language_column
from tokenizer_lab.reading.corpus_model import NOT_LANGUAGES, Notes, Skip
from tokenizer_lab.workspace.corpus_table import Imported
from tokenizer_lab.workspace.fetching import Fetched

_SKIPS: dict[str, str] = {
    Skip.NO_TEXT: "no text",
    Skip.HALF_A_CHARACTER: "half of a character (a lone surrogate)",
}
_IMPORTED_COLUMNS = {
    "group": "the group",
    "full_size": "the full size",
    "kind": "the kind",
    "language_tag": "the language",
}
COLUMNS = {
    "passages": Metric(
        "Passages", ",.0f", "Records, files or runs of lines. Each is held out or trained on whole."
    ),
    "duplicates": Metric("Duplicates", ".1%", "Share of passages that repeat an earlier one."),
    "repeated_lines": Metric(
        "Repeated lines",
        ".1%",
        "Share of the held-out text that is not scored, because it is also in the training text.",
    ),
}


def read_as(notes: Notes) -> str:
    """What follows "read X as": the format, the columns and the encoding, then what is missing."""
    description = listing(notes.formats)
    if any(encoding != "utf-8" for encoding in notes.encodings):
        description += f" in {listing(notes.encodings)}"
    if columns := notes.text_columns:
        description += f", from the {_plural('column', len(columns))} {_quoted(columns)}"
    sentences = [f"{description}."]
    if notes.left_out:
        sentences.append(f"Left out: {_quoted(notes.left_out, 8)}.")
    if skips := notes.skipped_records:
        counts = (f"{n:,} {_plural('record', n)} with {_SKIPS[why]}" for why, n in skips.items())
        sentences.append(f"Skipped {listing(counts)}.")
    if count := sum(n for value, n in notes.languages.items() if value in NOT_LANGUAGES):
        records = f"{count:,} {_plural('record', count)}"
        sentences.append(
            f"The {records} with no language went into a separate corpus, which is switched off."
        )
    if count := notes.replaced_characters:
        sentences.append(f"Replaced {count:,} damaged {_plural('character', count)} with U+FFFD.")
    return " ".join(sentences)


def about_split(notes: Notes, *, is_whole: bool) -> str:
    """The corpora that a language column makes."""
    first_spelled = {name_key(value): value for value in reversed(notes.languages)}
    names = sorted(set(first_spelled.values()) - NOT_LANGUAGES)
    count = f"{'' if is_whole else 'at least '}{len(names):,}"
    sizes = Counter[str]()
    for value, size in notes.language_bytes.items():
        sizes[name_key(value)] += size
    more = "" if is_whole else " or more"
    parts = (
        f"“{name[:40]}” ({limits.readable_size(sizes[name_key(name)])}{more})" for name in names
    )
    return f"This makes {count} {'corpus' if len(names) == 1 else 'corpora'}: {listing(parts)}."


def about_uses(
    matches: Matches, names: Sequence[str], *, is_set: bool
) -> dict[Use, tuple[str, str]]:
    """What can be done with new text that matches existing corpora: a title and its effect."""
    existing = listing((c.name for c in matches.values()), 4)
    new = [n for n in names if n not in matches]
    others = f" {listing(new, 4)} will be new." if new else ""
    uses: dict[Use, tuple[str, str]] = {
        "append": (
            "Add it to their text" if len(matches) > 1 else "Add it to its text",
            f"More text for {existing}.{others}",
        ),
        "replace": (
            "Replace their text" if len(matches) > 1 else "Replace its text",
            f"The shares, gates and traffic of {existing} stay as they are.{others}",
        ),
        "training": ("Train on it apart", "Each file becomes a corpus, with a share of its own."),
    }
    if not is_set:
        return uses
    untrained = f" {listing(new, 4)} can be scored, but not trained on." if new else ""
    return {
        "held-out": ("Only score on it", f"It becomes the held-out text of {existing}.{untrained}"),
        **uses,
    }


def matches_text(matches: Matches) -> str:
    """The matched corpora, as "English ← eng" where the new text has another name."""
    renamed = {n: c for n, c in matches.items() if name_key(n) != name_key(c.name)}
    same = listing((c.name for n, c in matches.items() if n not in renamed), 6)
    return "; ".join(filter(None, [*(f"{c.name} ← {n}" for n, c in renamed.items()), same]))


def about_matches(matches: Matches, use: Use | None) -> list[str]:
    """A sentence on the corpora that new text was for, if any."""
    leads = {
        "append": "Added text to",
        "replace": "Replaced the text of",
        "held-out": "The set is now the held-out text of",
        "training": "Kept apart from the corpora in the same language",
    }
    return [f"{leads[use]}: {matches_text(matches)}."] if matches and use else []


def about_import(imported: Imported) -> list[str]:
    counts = (
        "the traffic"
        if column == "traffic"
        else f"{_IMPORTED_COLUMNS[column]} of {_corpora(count)}"
        for column, count in imported.counts.items()
    )
    sentences = [f"The lab has saved {listing(counts)}."]
    if renamed := {n: c for n, c in imported.matches.items() if name_key(n) != name_key(c.name)}:
        sentences.append(f"Matched by language: {matches_text(renamed)}.")
    if imported.left_out:
        sentences.append(
            f"Left out, because they match no corpus or several: {listing(imported.left_out, 8)}."
        )
    if lacking := imported.without_full_size:
        sentences.append(
            f"Still without a full size: {listing(lacking, 20)}. For a corpus without a full "
            "size, natural and temperature mixes count only the lab's sample."
        )
    return sentences


def about_collection(collection: Collection) -> str:
    """ "129 corpora in 9 groups, with 41 MB of training text." """
    corpora = _corpora(len(collection.corpora))
    groups = len(collection.shown_groups)
    if groups:
        corpora += f" in {groups} {_plural('group', groups)}"
    size = limits.readable_size(sum(collection.train_bytes.values()))
    return f"{corpora}, with {size} of training text."


def skipped_files(notes: Notes, most: int) -> str:
    return listing((f"{path} ({why})" for path, why in notes.skipped.items()), most)


def about_glossary(survey: Survey) -> str:
    terms = survey.glossary
    columns = survey.glossary_notes.text_columns
    description = f"{len(terms):,} {_plural('term', len(terms))}: {_quoted(terms, 8)}"
    if has_glossary_choice(survey):
        description += f". They are from the column {_quoted(columns)}"
    return description


def has_glossary_choice(survey: Survey) -> bool:
    return len(survey.glossary_notes.columns) > 1


def about_all(surveys: Mapping[str, Survey]) -> list[str]:
    """Sentences on how the corpora were read. Those that were read alike share one."""
    alike: dict[str, list[str]] = {}
    for name, survey in surveys.items():
        alike.setdefault(read_as(survey.notes), []).append(name)
    sentences = [f"The lab read {listing(names, 30)} as {how}" for how, names in alike.items()]
    for name, survey in surveys.items():
        if survey.notes.skipped:
            sentences.append(f"Skipped in {name}: {skipped_files(survey.notes, 6)}.")
        if survey.glossary:
            sentences.append(f"The glossary of {name} has {about_glossary(survey)}.")
        if has_glossary_choice(survey):
            sentences.append("To take the terms from another column, set --glossary-column.")
    notes = [survey.notes for survey in surveys.values()]
    if any(each.left_out for each in notes):
        sentences.append("To take other columns too, repeat --text-column.")
    if column := language_column(column for each in notes for column in each.left_out):
        sentences.append(f"To make a corpus of each language, set --language-column {column}.")
    if any(encoding != "utf-8" for each in notes for encoding in each.encodings):
        sentences.append("If an encoding is wrong, set --encoding.")
    return sentences


def about_bibles(sources: Iterable[Dataset]) -> list[str]:
    return [
        f"About {each.bible_percent}% of FineWeb's {each.name} is Bible text, so a tokenizer "
        "learns the Bible's vocabulary and not today's. Add other text in that language if you can."
        for each in sources
        if each.bible_percent
    ]


def about_fetch(fetched: Fetched) -> list[str]:
    sentences = [f"Fetched {name} as {read_as(notes)}" for name, notes in fetched.notes.items()]
    sentences += [
        f"The file of {name} holds only {limits.readable_size(size)} of text."
        for name, size in fetched.short.items()
    ]
    sentences += [
        f"NTREX's {name} {UNLIKE_THE_WEB[name]}. So a part of the web text is held out instead, "
        f"and {name} has no premium."
        for name in fetched.unlike_ntrex
    ]
    if fetched.ntrex_problem:
        sentences.append(
            "NTREX could not be used as the held-out text. So a part of each corpus is held out "
            "instead, and there is no premium. " + fetched.ntrex_problem
        )
    return sentences


def _quoted(names: Iterable[str], most: int = 12) -> str:
    return listing((f"“{name[:40]}”" for name in names), most)


def _corpora(count: int) -> str:
    return f"{count:,} {'corpus' if count == 1 else 'corpora'}"


def _plural(word: str, count: int) -> str:
    return word if count == 1 else f"{word}s"


def corpus_row(collection: Collection, name: str, survey: Survey) -> dict[str, object]:
    corpus = collection.known[name]
    return {
        "corpus": name,
        "kind": corpus.kind,
        "language": languages.name_of(collection.language_of(name)),
        "group": collection.group_of(name),
        "text_bytes": survey.text_bytes,
        "full_bytes": corpus.full_bytes,
        "passages": survey.passages,
        "scripts": ", ".join(script for script, share in survey.scripts.items() if share >= 0.05),
        "duplicates": survey.duplicate_share,
        "repeated_lines": survey.repeated_share,
        "held_out_bytes": len(survey.held_out.data),
        "format": ", ".join(survey.notes.formats),
        "encoding": ", ".join(survey.notes.encodings),
        "text_column": ", ".join(survey.notes.text_columns) or None,
        "skipped_records": sum(survey.notes.skipped_records.values()),
        "parallel_set": corpus.parallel,
    }
