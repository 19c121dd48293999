"""Trains tokenizers, with one trainer for each algorithm."""
