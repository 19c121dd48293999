"""The Streamlit shell, and the pieces that pages share."""
