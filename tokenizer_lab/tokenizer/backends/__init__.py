"""One interface over the libraries that run a tokenizer."""
