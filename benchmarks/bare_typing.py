"""The least that a Streamlit page that answers each key can be."""

import streamlit as st

st.text(st.text_input("Text", live="0ms"))
