"""The BPE kernel, and one trainer an algorithm."""
