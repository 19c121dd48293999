"""Fits an existing model's tokenizer to new text or to a smaller device."""
