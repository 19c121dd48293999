"""Judges a tokenizer on the traffic, the gates and a budget, and searches for mixes that pass."""
