"""Learns the tokens to add to a tokenizer, by continuing BPE from the tokens that it gives."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain

import numpy as np

from tokenizer_lab import kernels
from tokenizer_lab.adapting.editing import Edit, Parts, is_marker, joined_piece
from tokenizer_lab.corpus.scripts import implies_script, is_spaced, script_shares
from tokenizer_lab.corpus.text import Text
from tokenizer_lab.corpus.word_table import starts_of
from tokenizer_lab.metrics.encoded import BATCH_BYTES
from tokenizer_lab.runtime import lazy, progress
from tokenizer_lab.tokenizer import Family, JsonTokenizer, Tokenizer

LEAST_USES = 2  # A character must occur this often to get a slot.
_LETTERS = r"[\p{L}\p{M}\u200c\u200d]"


def learn(base: Tokenizer, usage: Text, count: int, scripts: tuple[str, ...] = ()) -> list[Parts]:
    """Up to `count` new tokens, the one that saves most first. The list can be cut anywhere.

    With `scripts`, every token is recognisably in one of them, so no other text can hold it.
    """
    is_allowed = partial(implies_script, scripts=scripts) if scripts else bool
    characters = [name for name in _missing(base, usage) if is_allowed(name[-1].encode())]
    wide = Edit([(name,) for name in characters]).of(base) if characters else base
    ids, ends = words_in(wide, usage)
    firsts, numbers = kernels.distinct.distinct(ids, starts_of(ends), ends)
    counts = np.bincount(numbers)
    order = np.argsort(-counts, kind="stable")
    starts = starts_of(ends)[firsts[order]]
    ends = ends[firsts[order]]
    counts = counts[order]
    symbols = kernels.distinct.gathered(ids, starts, ends)
    pieces = wide.pieces
    names = wide.names
    learned = kernels.merging.learn(
        symbols,
        np.cumsum(ends - starts),
        counts,
        len(names),
        count,
        may_join=(lambda a, b: is_allowed(pieces[a] + pieces[b])) if scripts else None,
    )
    uses = np.bincount(ids, minlength=len(names))[base.vocab_size :].tolist()
    ranked: list[tuple[float, Parts]] = [
        (times * max(len(name[-1].encode()) - 1, 1), (name,))
        for name, times in zip(characters, uses, strict=True)
        if times >= LEAST_USES
    ]
    known = {*base.names, *(parts[0] for _, parts in ranked)}
    closes = learned.closes(0, len(symbols))
    savings = np.bincount(np.minimum(closes, count), np.repeat(counts, ends - starts), count)
    for (left, right), saving in zip(learned.merges.tolist(), savings.tolist(), strict=False):
        pair = (names[left], names[right])
        names.append(joined_piece(pair, base.inner_mark))
        if known.issuperset(pair):
            known.add(names[-1])
            ranked.append((saving, pair))
    # No token saves more than its parts did, so sorting keeps its parts before it.
    return [parts for _, parts in sorted(ranked, key=lambda each: -each[0])[:count]]


def edit_for_names(base: Tokenizer, names: Sequence[str]) -> Edit:
    """The edit that makes each name one token.

    A term is learned like any word, alone and after a space, so it still fits into running text.
    A marker, or a term that the split rule cuts, becomes an added token.
    """
    terms = [name for name in names if not is_marker(name) and " " not in name]
    forms = [form for term in terms for form in _forms(term)]
    added: list[Parts] = []
    if forms:
        text = Text.apart(form.encode() for form in forms * LEAST_USES)
        added = learn(base, text, len(text.data))
    wide = Edit(added).of(base)
    whole = [term for term in terms if _is_whole(wide, term)]
    added = _needed_for([form for term in whole for form in _forms(term)], wide, added)
    wide = Edit(added).of(base)
    return Edit(added, literal=[name for name in names if not _is_whole(wide, name)])


def _forms(term: str) -> list[str]:
    return [term, f" {term}"] if is_spaced(script_shares(term)) else [term]


def _is_whole(tokenizer: Tokenizer, name: str) -> bool:
    """Whether it is one token in running text, apart from any token for the space before it."""
    ids = tokenizer.encode(_forms(name)[-1])
    own = [index for index in ids if tokenizer.pieces[index].strip()]
    return len(own) == 1 and own != [tokenizer.unknown_id]


def _needed_for(forms: list[str], wide: Tokenizer, added: list[Parts]) -> list[Parts]:
    """Of the added tokens, those that the forms get, and the steps to them that BPE needs."""
    names = wide.names
    mark = wide.inner_mark
    wanted = {names[index] for ids in wide.encode_all(forms) for index in ids}
    parts_of = {joined_piece(parts, mark): parts for parts in added}

    def in_old_tokens(name: str) -> Parts:
        parts = parts_of.get(name, (name,))
        return tuple(chain.from_iterable(map(in_old_tokens, parts))) if parts[1:] else parts

    if wide.family in (Family.UNIGRAM, Family.WORDPIECE):  # These take a token in one step.
        words = [in_old_tokens(name) for name in parts_of if name in wanted]
        return [parts for parts in added if not parts[1:]] + [parts for parts in words if parts[1:]]
    for parts in reversed(added):
        if joined_piece(parts, mark) in wanted:
            wanted.update(parts)
    return [parts for parts in added if joined_piece(parts, mark) in wanted]


def old_ids(base: Tokenizer, added: list[Parts]) -> dict[str, list[int]]:
    """For each token, the base's ids that it stands for."""
    ids_of = {name: [index] for index, name in enumerate(base.names)}
    of_piece = {piece: index for index, piece in enumerate(base.pieces)}
    for parts in added:
        in_bytes = [of_piece.get(bytes([byte])) for byte in parts[0][-1].encode()]
        character = [base.unknown_id] if None in in_bytes else in_bytes
        spelled = [index for part in parts for index in ids_of[part]] if parts[1:] else character
        ids_of.setdefault(
            joined_piece(parts, base.inner_mark), [i for i in spelled if i is not None]
        )
    return ids_of


def words_in(tokenizer: Tokenizer, text: Text) -> tuple[np.ndarray, np.ndarray]:
    """The text's ids, and the ends of the stretches of ids that could become one token."""
    begins, goes_on = _in_words(tokenizer)
    all_ids = []
    lasts = []
    for ids, pre_tokens in _encoded(tokenizer, text):
        is_joined = begins[ids[:-1]] & goes_on[ids[1:]] & (np.diff(pre_tokens) == 0)
        all_ids.append(ids)
        lasts.append(np.append(~is_joined, True)[: len(ids)])
    return np.concatenate(all_ids), np.flatnonzero(np.concatenate(lasts)) + 1


def _encoded(tokenizer: Tokenizer, text: Text) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The ids of each run, and the number of each one's pre-token."""
    for start, part in text.parts(BATCH_BYTES):
        progress.report(start / len(text.data), "Encoding the text to learn from")
        if isinstance(tokenizer, JsonTokenizer):
            for each in tokenizer.backend.encode_batch(part.runs(), add_special_tokens=False):
                yield np.array(each.ids, np.int32), np.array(each.word_ids)
        else:
            for ids in tokenizer.encode_all(part.runs()):
                yield np.array(ids, np.int32), np.zeros(len(ids))


def _in_words(tokenizer: Tokenizer) -> np.ndarray:
    """By id, whether a token may be joined to the next token, and whether to the previous one.

    Only a byte-level BPE has a split rule to go by. In other families a new token is a run of
    letters, with or without a space before it.
    """
    flags = np.ones((2, tokenizer.vocab_size), bool)
    if tokenizer.family is not Family.BYTE_LEVEL:
        mark = lazy.regex.escape(tokenizer.inner_mark)
        for row, pattern in enumerate([f"(?:▁|{mark})?{_LETTERS}*", f"{mark}{_LETTERS}+"]):
            flags[row] = list(map(lazy.regex.compile(pattern).fullmatch, tokenizer.names))
    flags[:, list(tokenizer.fixed_ids)] = False
    return flags


def _missing(base: Tokenizer, usage: Text) -> list[str]:
    """A token for each character of the usage that has none, and for its form inside a word."""
    if base.family is Family.BYTE_LEVEL:
        return []
    seen: set[str] = set()
    for run in usage.runs():
        seen.update(base.normalised(run))
    pieces = set(base.pieces)
    marks = sorted({"", base.inner_mark})
    names = (mark + c for c in sorted(seen - {"▁", "\0"}) if not c.isspace() for mark in marks)
    return [name for name in names if name.encode() not in pieces]
