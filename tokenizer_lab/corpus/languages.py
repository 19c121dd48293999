"""Which language a corpus is in, from its name and its script, and which group it falls in."""

import functools
import re
from contextlib import suppress
from dataclasses import replace

from tokenizer_lab.corpus.scripts import script_shares
from tokenizer_lab.downloading import ntrex
from tokenizer_lab.errors import LabError, name_key
from tokenizer_lab.reading.corpus_model import Corpus, Kind, Notes
from tokenizer_lab.reading.shards import language_key, plan
from tokenizer_lab.reading.sniffing import OPENING_BYTES
from tokenizer_lab.runtime import lazy

UNKNOWN = "und"  # BCP 47's tag for a language that is not known.
OTHER_SCRIPTS = "Other scripts"
KIND_GROUPS = {"code": "Code", "domain": "Domains"}
# A group for each script would give 128 languages 25 groups, most of them with one member.
SCRIPT_GROUPS = {
    "Latin": "Latin",
    "Cyrillic": "Cyrillic",
    "Arabic": "Arabic",
    "Indic": "Devanagari Bengali Gurmukhi Gujarati Oriya Tamil Telugu Kannada Malayalam Sinhala",
    "CJK": "Han Hiragana Katakana Hangul",
    "Southeast Asian": "Thai Lao Khmer Myanmar",
}
DEFAULT_GROUPS = (*KIND_GROUPS.values(), *SCRIPT_GROUPS, OTHER_SCRIPTS)
_WITH_SCRIPT = re.compile(r"(?<![a-z])[a-z]{2,3}[-_][A-Z][a-z]{3}(?![a-z])")


def group_of_script(script: str | None) -> str:
    groups = (group for group, scripts in SCRIPT_GROUPS.items() if script in scripts.split())
    return next(groups, OTHER_SCRIPTS)


def language_of(corpus: Corpus, script: str | None) -> str | None:
    """The corpus's language tag, or else the one that its original or present name implies."""
    if corpus.kind != "language" or corpus.language_tag == UNKNOWN:
        return None
    names = corpus.language, corpus.id.partition(" #")[0], corpus.name
    tags = (tag_in(name, script) for name in names if name)
    return corpus.language_tag or next(filter(None, tags), None)


def with_language(corpus: Corpus) -> Corpus:
    """A new corpus with its language written down, so that no rename changes that."""
    return replace(corpus, language_tag=language_of(corpus, script_in(corpus)))


def guessed_kind(name: str, script: str | None) -> Kind:
    """Text in the Latin script that is named after no language is about a subject."""
    return "domain" if script == "Latin" and not tag_in(name, script) else "language"


def typed_tag(typed: str) -> str:
    """The tag of a language that the user names, however rare. Empty text gives `UNKNOWN`."""
    if name_key(typed := typed.strip()) in ("", UNKNOWN, "none", "unknown"):
        return UNKNOWN
    if tag := _by_name(typed) or _by_code(typed):
        return tag
    raise LabError(f'"{typed}" is no language that the lab knows. Give its code, like hi or hin.')


def name_of(tag: str | None) -> str | None:
    """ "hi" -> "Hindi"."""
    with suppress(ValueError):  # A tag that was mistyped in lab.toml stands for itself.
        return tag and str(lazy.langcodes.get(tag).display_name())
    return tag


@functools.lru_cache(maxsize=2048)
def tag_in(name: str, script: str | None = None) -> str | None:
    """ "eng", "English", "eng_Latn" and "wiki.en" -> "en". `script` is that of the text, if known.

    Most short words are the code of some language, as "law" and "med" are. So a bare code counts
    only if its language has speakers on record, and the text's script agrees.
    """
    if (coded := _WITH_SCRIPT.search(name)) and (tag := _by_code(coded[0])):
        return tag

    def tag_of(part: str) -> str | None:
        if (tag := _by_name(part)) and _is_widely_known(tag):
            return tag
        if (tag := _by_code(part)) and _is_widely_known(tag):
            is_latin = lazy.langcodes.get(tag).maximize().script == "Latn"
            return tag if script is None or is_latin == (script == "Latin") else None
        return None

    if tag := tag_of(name) or tag_of(name.partition(" (")[0]):
        return tag
    words = re.findall(r"[^\W\d_]+", name)
    tags = set(filter(None, map(tag_of, words[:1] + words[-1:])))
    return tags.pop() if len(tags) == 1 else None


def main_script(text: str) -> str | None:
    return next(iter(script_shares(text)), None)


def script_in(corpus: Corpus) -> str | None:
    """The script of the corpus's first text. None if it can't be read: a survey reports that."""
    path = corpus.path or corpus.held_out
    opening = b""
    assert path
    with suppress(LabError):
        for shard in plan(path, corpus, Notes()):
            for passage in shard.read(Notes()):
                if language_key(passage.language) == language_key(corpus.language):
                    opening += passage.text
                if len(opening) >= OPENING_BYTES:
                    return main_script(opening[:OPENING_BYTES].decode("utf-8", "ignore"))
    return main_script(opening.decode("utf-8", "ignore"))


def _by_name(name: str) -> str | None:
    """The tag for a language's exact name. By itself, the library takes "legal" for Lega."""
    wanted = name_key(name.replace("_", " "))
    for language in ntrex.languages().values():
        if name_key(language.name) == wanted:
            return _by_code(language.code)
    with suppress(LookupError):
        closest = lazy.langcodes.find(name)
        if wanted in (name_key(closest.display_name()), name_key(closest.autonym())):
            return _by_code(str(closest))
    return None


def _by_code(code: str) -> str | None:
    """The tag for a code. Only Traditional Chinese keeps a script, as the text shows the rest."""
    listed = (
        each for each in ntrex.languages().values() if name_key(each.subset) == name_key(code)
    )
    code = next((each.code for each in listed if code), code)
    if not lazy.langcodes.tag_is_valid(code):
        return None
    standard = lazy.langcodes.get(lazy.langcodes.standardize_tag(code, macro=True))
    if standard.language == "zh":
        return "zh-Hant" if standard.maximize().script == "Hant" else "zh"
    return standard.language and "-".join(filter(None, [standard.language, standard.territory]))


def _is_widely_known(tag: str) -> bool:
    language = tag.partition("-")[0]
    return language in _ntrex_tags() or lazy.langcodes.get(language).speaking_population() > 0


@functools.cache
def _ntrex_tags() -> set[str | None]:
    return {_by_code(each.code.partition("-")[0]) for each in ntrex.languages().values()}
