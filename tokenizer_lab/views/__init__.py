"""Turns results into charts, sentences and HTML. Escapes users' text, and never uses Streamlit."""
