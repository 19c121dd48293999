"""How a tokenizer treats code: identifiers, operators and whitespace."""

import re
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np
from pygments.token import Comment, Error, Keyword, Name, Operator, Token

from tokenizer_lab.corpus.text import Text
from tokenizer_lab.metrics.encoded import Encoded
from tokenizer_lab.metrics.table import ratio
from tokenizer_lab.runtime import lazy
from tokenizer_lab.tokenizer import Tokenizer

LEXED_BYTES = 192 * 1024
GUESSED_FROM = 2000  # Characters.
LEXERS = ("python", "typescript", "java", "cpp", "go", "rust", "csharp", "ruby", "bash", "sql")
_PART_BOUNDARY = re.compile(
    rb"(?<=_)|(?=_)|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|(?<=\D)(?=\d)|(?<=\d)(?=\D)"
)


@dataclass(frozen=True)
class Lexed:
    """Held-out code, with the byte spans of its identifiers and longer operators."""

    text: Text
    identifiers: np.ndarray
    operators: np.ndarray

    @classmethod
    def of(cls, held_out: Text) -> "Lexed":
        text = held_out.head(LEXED_BYTES)
        identifiers: list[list[int]] = []
        operators: list[list[int]] = []
        for start, passage in zip([0, *text.passage_ends.tolist()], text.passages(), strict=False):
            offsets = list(accumulate((len(c.encode()) for c in passage), initial=start))
            for index, kind, value in lexer_for(passage).get_tokens_unprocessed(passage):
                span = [offsets[index], offsets[min(index + len(value), len(passage))]]
                if kind in Name and value.isidentifier():
                    identifiers.append(span)
                elif kind in Operator and value.isascii() and not value.isalpha() and value.strip():
                    if operators and operators[-1][1] == span[0]:  # Lexers give "+=" as two.
                        span[0] = operators.pop()[0]
                    operators.append(span)
        long_operators = [span for span in operators if span[1] - span[0] > 1]
        spans = (np.array(each, np.int64).reshape(-1, 2) for each in (identifiers, long_operators))
        return cls(text, *spans)

    def distinct_identifiers(self) -> list[str]:
        spans = self.identifiers.tolist()
        return list(dict.fromkeys(self.text.data[start:end].decode() for start, end in spans))


def code_row(lexed: Lexed, tokenizer: Tokenizer) -> dict[str, float | None]:
    data = lexed.text.data
    encoded = Encoded.of(lexed.text, tokenizer)
    clean = 0
    for start, end in lexed.identifiers.tolist():
        cuts = np.unique(encoded.ends[slice(*encoded.ends.searchsorted((start + 1, end)))]) - start
        clean += all(_PART_BOUNDARY.match(data[start:end], cut) for cut in cuts.tolist())
    spans = zip(encoded.starts.tolist(), encoded.ends.tolist(), strict=True)
    blank = sum(not data[start:end].strip() for start, end in spans)
    whole = np.count_nonzero(encoded.cuts_within(*lexed.operators.T) == 0)
    count = len(lexed.identifiers)
    identifier_cuts = encoded.cuts_within(*lexed.identifiers.T).sum()
    return {
        "tokens_per_identifier": ratio(count + identifier_cuts, count),
        "clean_identifier_rate": ratio(clean, count),
        "whole_operator_rate": ratio(whole, len(lexed.operators)),
        "tokens_per_line": ratio(len(encoded.ids), data.count(b"\n")),
        "whitespace_token_rate": ratio(blank, len(encoded.ids)),
    }


def lexer_for(passage: str) -> Any:
    """The lexer that makes most sense of a passage, which has no file name to go by."""

    def fit(lexer: Any) -> float:
        tokens = [(kind, text.strip()) for _, kind, text in lexer.get_tokens_unprocessed(sample)]
        words = {text for kind, text in tokens if kind in Keyword or kind in Name.Builtin}
        if lexer.name == "SQL":  # It takes much of English for keywords.
            words = set(filter(str.isupper, words))
        if lexer.name == "TypeScript":  # It takes any name after a colon for a keyword.
            words -= {text for kind, text in tokens if kind is Keyword.Type}
        has_comments = any(
            kind in Comment.Single or kind is Comment.Multiline for kind, _ in tokens
        )
        errors = sum(kind in Error for kind, _ in tokens)
        unread = sum(len(text) for kind, text in tokens if kind is Token.Text) / len(sample)
        return float(len(words) + 3 * has_comments - errors - 5 * unread)

    sample = passage[:GUESSED_FROM]
    return max(map(lazy.lexers.get_lexer_by_name, LEXERS), key=fit)
