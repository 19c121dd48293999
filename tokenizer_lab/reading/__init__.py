"""Bytes -> records -> passages: files, encodings, formats and downloads."""
