"""The least that a Streamlit page with a slider and a chart can be."""

import plotly.graph_objects as go
import streamlit as st

share = st.sidebar.slider("Share of code", 0, 100, 70)
bars = go.Bar(x=[share * row for row in range(15)], y=list("abcdefghijklmno"), orientation="h")
st.plotly_chart(go.Figure(bars), key="changes")
