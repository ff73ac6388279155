"""Dreampole in the browser: `streamlit run app.py`."""

import streamlit as st

from visualizer.paths import ASSETS
from visualizer.web.page import main

st.set_page_config(page_title="Dreampole", page_icon=(ASSETS / "icon.svg").read_text(encoding="utf-8"), layout="wide")
main()
