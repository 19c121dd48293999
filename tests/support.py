"""Text and independent references that several test files use."""

import importlib.util
import os
import socket
from collections import Counter
from itertools import pairwise

import pytest
import tokenizers
from tokenizers import pre_tokenizers

from tokenizer_lab import Lab
from tokenizer_lab.analysis.cautions import cautions
from tokenizer_lab.candidates.candidate import Candidate
from tokenizer_lab.candidates.comparison import Comparison
from tokenizer_lab.reading.ready_corpora import DASHBOARD
from tokenizer_lab.recipe.split_rules import SPLIT_RULES
from tokenizer_lab.tokenizer import Caution
from tokenizer_lab.tokenizer.loading.tokenizer_files import TokenizerFiles
from tokenizer_lab.views.common.caution_words import caution_sentences
from tokenizer_lab.workspace import changing

SAMPLES = DASHBOARD / "sample_corpora"
PARALLEL = SAMPLES / "parallel"
PATIENCE_SECONDS = 120  # The deadline of a wait. Only a test that fails reaches it.
AWKWARD = [
    "def f(x):\n\tif x:\n        return '<s>' ## </s>\n\n\n",
    "  leading, trailing  \r\n\x00\x1b",
    "नमस्ते क्षत्रिय می\u200cخواهم ශ්\u200dරී 👩‍🔬 𝕏 ሰላም 12345 ٣٤",
    "##a ###b #",
    "กรุงเทพมหานคร" * 30,
]


def sample(name):
    return (PARALLEL / f"{name}.txt").read_text("utf-8")


def lines(name):
    return [line for line in sample(name).split("\n") if line]


def splitter(rule):
    return pre_tokenizers.Split(tokenizers.Regex(SPLIT_RULES[rule].pattern), "isolated")


def obvious_bpe(words, alphabet_size, wanted, allowed=lambda symbols: True):
    """`words` are (symbols, weight) pairs. Returns the merges, and the words after them."""
    merges, spelled = [], [(symbol,) for symbol in range(alphabet_size)]
    while len(merges) < wanted:
        counts = Counter()
        for symbols, weight in words:
            for pair in pairwise(symbols):
                counts[pair] += weight * allowed(spelled[pair[0]] + spelled[pair[1]])
        if not +counts:
            break
        best = min(counts, key=lambda pair: (-counts[pair], pair))
        words = [(_joined(s, best, alphabet_size + len(merges)), weight) for s, weight in words]
        merges.append(best)
        spelled.append(spelled[best[0]] + spelled[best[1]])
    return merges, [symbols for symbols, _ in words]


def _joined(symbols, pair, token):
    result = []
    for symbol in symbols:
        if result and (result[-1], symbol) == pair:
            result[-1] = token
        else:
            result.append(symbol)
    return result


def warnings_about(engine, recipe, baseline=None):
    return caution_sentences(
        cautions(Candidate(engine, recipe), baseline and Candidate(engine, baseline))
    )


def cautions_about(engine, recipe):
    return {caution.concern: caution for caution in cautions(Candidate(engine, recipe))}


def worded(concern, corpora=(), **facts):
    """The sentence for the caution that a test expects."""
    [sentence] = caution_sentences([Caution(concern, corpora, **facts)])
    return sentence


def ready_made(lab, tokenizer):
    """Without the recipe that the lab would know it by, so that it is really encoded."""
    return Candidate(lab.engine, files=TokenizerFiles.holding(tokenizer))


def rows(engine, recipe, baseline=None):
    return Candidate(engine, recipe).rows(baseline and Candidate(engine, baseline))


def against(engine, recipe, baseline):
    return Comparison(Candidate(engine, recipe), Candidate(engine, baseline))


def load_tokenizer(source):
    return Lab().resolver(source).tokenizer


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def needs(module):
    """An extra may be missing on a developer's machine, but never in CI."""
    missing = importlib.util.find_spec(module) is None and not os.environ.get("CI")
    return pytest.mark.skipif(
        missing, reason=f'{module} is not installed: pip install -e ".[probe,cluster]"'
    )


def id_of(workspace, name):
    return next(corpus.id for corpus in workspace.settings().all_corpora() if corpus.name == name)


def change(workspace, name, /, **fields):
    changing.change(workspace, [id_of(workspace, name)], **fields)


def remove(workspace, *names):
    changing.remove(workspace, [id_of(workspace, name) for name in names])
