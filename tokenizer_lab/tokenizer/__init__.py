"""One interface over trained and loaded tokenizers."""
