"""A tokenizer and held-out text -> counts -> tables."""
