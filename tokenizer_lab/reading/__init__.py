"""Bytes -> records -> passages: files, encodings and formats."""
