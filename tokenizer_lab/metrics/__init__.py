"""Scores a tokenizer on held-out text: first counts, then tables of metrics."""
