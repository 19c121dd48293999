"""Verdicts, gates, searches and budgets, in words and charts."""
