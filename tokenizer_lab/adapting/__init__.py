"""Fits the tokenizer of a model that exists to new text or to a smaller device."""
