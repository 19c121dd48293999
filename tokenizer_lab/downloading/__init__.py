"""Fetches real text: datasets on the Hugging Face Hub, and NTREX."""
