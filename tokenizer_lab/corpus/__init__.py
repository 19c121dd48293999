"""Files -> passages -> held-out text and counts."""
