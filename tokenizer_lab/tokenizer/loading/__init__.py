"""Reads tokenizers from files, folders and the Hugging Face Hub."""
