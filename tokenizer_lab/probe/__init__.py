"""A tiny language model, to see what a tokenizer does to modelling and not only to cost."""
