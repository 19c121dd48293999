"""Tables -> figures, sentences and HTML. Users' text is escaped here, and Streamlit is unknown."""
