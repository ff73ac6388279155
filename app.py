"""Dreampole in the browser: `streamlit run app.py`."""

import streamlit as st

from visualizer.paths import ASSETS, ROOT

# Streamlit's first element looks through every loaded module, so it goes out before ours are loaded.
st.html(ROOT / "visualizer" / "web" / "frame.css")

from visualizer.web.page import main  # noqa: E402

main()
st.set_page_config(page_title="Dreampole", page_icon=(ASSETS / "icon.svg").read_text(encoding="utf-8"), layout="wide")
