"""The tokenizer being judged: what it is, how it is found, and what it is held against."""

from tokenizer_lab.candidates.candidate import Candidate
from tokenizer_lab.candidates.comparison import EQUAL_SHARES, Comparison
from tokenizer_lab.candidates.origin import Origin, Way
from tokenizer_lab.candidates.resolve import CURRENT, ON_CURRENT_MIX

__all__ = ["CURRENT", "EQUAL_SHARES", "ON_CURRENT_MIX", "Candidate", "Comparison", "Origin", "Way"]
