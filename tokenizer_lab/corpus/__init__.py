"""Passages -> held-out text and word counts."""
