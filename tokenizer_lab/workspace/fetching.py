"""Brings real text into a workspace: all that was asked for, or nothing."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from tokenizer_lab import limits
from tokenizer_lab.corpus import joining
from tokenizer_lab.downloading import datasets, ntrex
from tokenizer_lab.downloading.datasets import Dataset
from tokenizer_lab.errors import LabError
from tokenizer_lab.reading import ready_corpora
from tokenizer_lab.reading.corpus_model import Corpus, Notes
from tokenizer_lab.workspace.intake import Added, register
from tokenizer_lab.workspace.store import Workspace

STANDARD_LIBRARY = "Python code"
HELD_OUT_SET = "NTREX, held out"


@dataclass
class Fetched:
    notes: dict[str, Notes] = field(default_factory=dict)  # On each corpus's file at the Hub.
    short: dict[str, int] = field(default_factory=dict)  # Bytes fetched, if fewer than asked for.
    ntrex_problem: str | None = None
    unlike_ntrex: list[str] = field(default_factory=list)  # Languages that NTREX can't score.
    credits: list[str] = field(default_factory=list)


def fetch_datasets(
    workspace: Workspace,
    sources: Sequence[Dataset],
    megabytes: float,
    base_url: str | None = None,
    *,
    as_is: bool = False,
) -> Fetched:
    """Adds text from the Hub, in place of the samples and of an earlier fetch of that dataset."""
    if not 0.01 <= megabytes <= limits.FETCH_BYTES / limits.MB:
        most = limits.FETCH_BYTES // limits.MB
        raise LabError(f"Can't fetch {megabytes:g} megabytes. Choose from 0.01 to {most:,}.")
    sources = list(dict.fromkeys(sources))
    wanted = int(megabytes * limits.MB)
    fetched = Fetched()
    with workspace.uploading() as store:
        downloads = []
        for source in sources:
            with tempfile.TemporaryFile(dir=workspace.root) as file:
                size = datasets.download(source, wanted, file, notes := Notes())
                file.seek(0)
                source = replace(source, full_size=datasets.full_size(source))
                downloads.append((source, store(f"{source.name}.jsonl", file), size, notes))
        news = _fetch_held_out_news(workspace, sources, base_url, fetched)
        known = dict(workspace.settings().corpora)
        for source, path, size, notes in downloads:
            corpus = _downloaded_corpus(source, path, news.get(source.name), known)
            corpus = replace(corpus, as_is=as_is)
            known[corpus.name] = corpus
            fetched.notes[corpus.name] = notes
            if size < wanted:
                fetched.short[corpus.name] = size
        register(workspace, [known[name] for name in fetched.notes], keep_samples=False)
    fetched.credits += dict.fromkeys(source.about for source in sources)
    return fetched


def _downloaded_corpus(
    source: Dataset, path: Path, news: Corpus | None, known: Mapping[str, Corpus]
) -> Corpus:
    """The corpus for a download. One that was fetched before keeps all the user's settings."""
    earlier = [old for old in known.values() if f" of {source.origin}" in (old.credit or "")]
    # A corpus that trains on this NTREX file is replaced too, since that file is now held out.
    earlier += [
        replace(old, parallel=None) for old in known.values() if news and old.path == news.path
    ]
    new = ready_corpora.with_unique_names(
        [Corpus(source.name, path, kind=source.kind)], known, "Hub"
    )
    corpus = [*earlier, *new][0]
    if news and not corpus.held_out and not corpus.parallel:
        corpus = replace(corpus, held_out=news.path, parallel=HELD_OUT_SET)
    credit = f"A sample of {source.origin}"
    if corpus.parallel == HELD_OUT_SET:
        credit += f" Held out: {ntrex.CREDIT}"
    corpus = replace(corpus, full_size=corpus.full_size or source.full_size)
    return replace(corpus, path=path, encoding="utf-8", text_column=None, credit=credit)


def _fetch_held_out_news(
    workspace: Workspace, sources: Sequence[Dataset], base_url: str | None, fetched: Fetched
) -> dict[str, Corpus]:
    """NTREX's news in the sources' languages, to score them on.

    If NTREX can't be fetched, the text is still of use: a part of it is held out, as usual.
    """
    fetched.unlike_ntrex = [
        s.name for s in sources if s.in_ntrex and s.name in ntrex.UNLIKE_THE_WEB
    ]
    names = [s.name for s in sources if s.in_ntrex and s.name not in ntrex.UNLIKE_THE_WEB]
    if not names:
        return {}
    try:
        corpora = ntrex.download(names, workspace.root / "corpora" / "ntrex", base_url)
    except LabError as error:
        fetched.ntrex_problem = str(error)
        return {}
    fetched.credits.append(ntrex.CREDIT)
    return {corpus.name: corpus for corpus in corpora}


def fetch_ntrex(
    workspace: Workspace, languages: Sequence[str], base_url: str | None = None
) -> Added:
    """Adds those of NTREX's languages that the workspace lacks, in place of the samples."""
    with workspace.writing():
        known = workspace.settings().corpora
        corpora = ntrex.download(languages, workspace.root / "corpora" / "ntrex", base_url)
    present = {path for corpus in known.values() for path in (corpus.path, corpus.held_out)}
    new = ready_corpora.with_unique_names(
        [c for c in corpora if c.path not in present], known, "NTREX"
    )
    alike = joining.match_corpora(new, (c for c in known.values() if c.credit != ntrex.CREDIT))
    register(workspace, new, keep_samples=False)
    return Added([corpus.name for corpus in new], matches=alike, use="training")


def fetch_standard_library(workspace: Workspace, *, keep_samples: bool) -> list[str]:
    """Adds a copy of Python's library, so the corpus stays the same when Python is upgraded."""
    with workspace.uploading() as store:
        path = None
        for source in ready_corpora.standard_library_files():
            with source.open("rb") as content:
                path = store(source.name, content, beside=path)
        assert path
        credit = ready_corpora.STANDARD_LIBRARY_CREDIT
        corpus = Corpus(STANDARD_LIBRARY, path.parent, kind="code", credit=credit)
        register(workspace, [corpus], keep_samples=keep_samples)
    return [STANDARD_LIBRARY]
