"""Adds tokens to a tokenizer or removes them, alike in each of its formats."""

import json
import re
import statistics
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tokenizer_lab.corpus.scripts import is_spaced, script_shares
from tokenizer_lab.tokenizer import Family, JsonTokenizer, Tokenizer
from tokenizer_lab.tokenizer.backends.hugging_face import every_merge
from tokenizer_lab.tokenizer.backends.sentence_piece import SentencePieceTokenizer
from tokenizer_lab.tokenizer.exporting.export import SENTENCEPIECE_NAMES, Files

Parts = tuple[str, ...]  # The tokens that a new one joins, or a new character alone.


@dataclass(frozen=True)
class Edit:
    """Tokens to add after all others, or to remove. The rest keep their order."""

    added: Sequence[Parts] = ()
    removed: Collection[str] = frozenset()
    literal: Sequence[str] = ()  # Added tokens, which are found by their spelling before any split.

    def new_names(self, base: Tokenizer) -> list[str]:
        known = set(base.names)
        mark = base.inner_mark
        names = dict.fromkeys([*(joined_piece(parts, mark) for parts in self.added), *self.literal])
        return [name for name in names if name not in known]

    def of(self, base: Tokenizer) -> Tokenizer:
        if isinstance(base, JsonTokenizer):
            return self._of_json(base)
        return self._of_sentencepiece(SentencePieceTokenizer(base.file), base)

    def of_formats(self, formats: Files, base: Tokenizer) -> tuple[Tokenizer, Files]:
        """The base as edited, and the files of all its formats."""
        if not (self.added or self.removed or self.literal):
            return base, formats
        result = self.of(base)
        files = Files()
        for name, file in formats.items():
            if file == base.file:
                files[name] = result.file
            elif name in SENTENCEPIECE_NAMES:
                files[name] = self._of_sentencepiece(SentencePieceTokenizer(file), base).file
            elif name == "tokenizer.json":
                files[name] = self._of_json(JsonTokenizer(file)).file
            else:
                files[name] = _vocabulary_file(name, result)
        return result, files

    def _of_json(self, base: JsonTokenizer) -> JsonTokenizer:
        spec = base.spec
        old = base.names
        new = self.new_names(base)
        # Added tokens are numbered after the model's own on loading, unless the model lists them.
        names = [name for name in old if name not in self.removed] + new
        model = spec["model"]
        ids = {name: index for index, name in enumerate(names) if name}
        if base.family is Family.UNIGRAM:
            scores = dict(model["vocab"])
            learned = set(range(len(model["vocab"]))) - base.fixed_ids
            usual = _usual_score([model["vocab"][i] for i in learned])
            model["vocab"] = [(name, scores.get(name, usual)) for name in names]
            model["unk_id"] = model.get("unk_id") and ids[old[model["unk_id"]]]
        else:
            model["vocab"] = ids
        if base.family in (Family.BYTE_LEVEL, Family.BPE):
            merged = [name for name in new if name not in self.literal]
            pairs = base.merges + self._merges(base.family, old, merged)
            model["merges"] = [(a, b) for a, b in pairs if a in ids and b in ids and a + b in ids]
        spec["added_tokens"] = [*(spec.get("added_tokens") or ()), *map(_added_token, self.literal)]
        for token in spec["added_tokens"]:
            token["id"] = ids[token["content"]]
        if padding := spec.get("padding"):
            padding["pad_id"] = ids.get(padding["pad_token"], 0)
        _renumber(spec.get("post_processor"), lambda index: ids[old[index]])
        return JsonTokenizer.from_spec(spec)

    def _merges(self, family: Family, old: list[str], new: list[str]) -> list[tuple[str, str]]:
        if family is Family.BYTE_LEVEL or not self.added:
            return [(left, right) for left, right in self.added]
        # `sentencepiece` joins any two pieces that spell a third.
        fresh = set(new)
        every = every_merge(old + new, {*old, *new})
        return [(a, b) for a, b in every if not fresh.isdisjoint((a, b, a + b))]

    def _of_sentencepiece(self, model: SentencePieceTokenizer, base: Tokenizer) -> Tokenizer:
        """`base` is the tokenizer with all of its ids, which a `.model` beside it may lack."""
        proto = model.proto
        new = self.new_names(base)
        own = set(model.names)
        pieces = list(proto.pieces)
        spec = proto.trainer_spec
        learned = [(each.piece, each.score) for each in pieces if each.type == each.NORMAL]
        kept = [each for each in pieces if each.piece not in self.removed]
        del proto.pieces[:]
        proto.pieces.extend(kept)
        # Control pieces fill the ids that the `.model` lacks, so new ids agree in both files.
        for name in base.names[len(pieces) :] if new else ():
            if name not in own:
                proto.pieces.add(piece=name, type=proto.SentencePiece.CONTROL)
        scores = [_usual_score(learned)] * len(new)
        if model.family is Family.BPE:  # Each score is the next 32-bit float below the last.
            lowest = np.float32(min(-1, *(score for _, score in learned))).view(np.int32)
            scores = (lowest + np.arange(1, len(new) + 1, dtype=np.int32)).view(np.float32).tolist()
        for name, score in zip(new, scores, strict=True):
            if name in self.literal:
                proto.pieces.add(
                    piece=name.replace(" ", "▁"), type=proto.SentencePiece.USER_DEFINED
                )
            else:
                proto.pieces.add(piece=name, score=score)
        ids = {each.piece: index for index, each in enumerate(proto.pieces)}
        for role in ("unk_id", "bos_id", "eos_id", "pad_id"):
            if 0 <= (index := getattr(spec, role)) < len(pieces):
                setattr(spec, role, ids.get(pieces[index].piece, -1))
        spec.vocab_size = len(ids)
        proto.DiscardUnknownFields()  # Such as the samples that older releases test a model on.
        return SentencePieceTokenizer(proto.SerializeToString())


def is_marker(token: str) -> bool:
    """Whether a token is written like <|tool|>, [MASK] or tam_Taml, and not like a term."""
    return bool(re.fullmatch(r"<.+>|\[.+\]|__.+__|[a-z]{2,3}_[A-Z][A-Za-z]{1,3}", token))


def _added_token(token: str) -> dict[str, Any]:
    """A marker is special, and a term is found only as a whole word."""
    is_word = not is_marker(token) and is_spaced(script_shares(token))
    flags = {"single_word": is_word, "lstrip": False, "rstrip": False, "normalized": False}
    return {"content": token, "special": is_marker(token), **flags}


def joined_piece(parts: Parts, inner_mark: str) -> str:
    """("un", "##do") -> "undo"."""
    return parts[0] + "".join(part.removeprefix(inner_mark) for part in parts[1:])


def _usual_score(scored: Sequence[tuple[str, float]]) -> float:
    """All new Unigram pieces get this one score, so that both libraries break their ties alike."""
    return statistics.median_low(score for name, score in scored if not name.startswith("<0x"))


def _vocabulary_file(name: str, tokenizer: Tokenizer) -> bytes:
    """A vocab.json, merges.txt or vocab.txt."""
    if name == "vocab.json":
        return json.dumps({token: i for i, token in enumerate(tokenizer.names) if token}).encode()
    merges = ["#version: 0.2", *map(" ".join, tokenizer.merges)]
    return "\n".join([*(merges if name == "merges.txt" else tokenizer.names), ""]).encode()


def _renumber(processor: dict[str, Any] | None, new_id: Callable[[int], int]) -> None:
    """Gives the tokens that a post-processor puts around a text their new ids, in place."""
    match processor:
        case {"processors": inner}:
            for each in inner:
                _renumber(each, new_id)
        case {"special_tokens": tokens}:
            for token in tokens.values():
                token["ids"] = list(map(new_id, token["ids"]))
        case {"cls": first, "sep": last}:
            first[1] = new_id(first[1])
            last[1] = new_id(last[1])
