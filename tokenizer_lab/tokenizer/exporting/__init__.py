"""Writes a tokenizer's files for the libraries that will use it."""
