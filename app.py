"""Dreampole in the browser: `streamlit run app.py`."""

import streamlit as st

from visualizer.paths import ASSETS, ROOT

if __name__ == "__main__":  # Streamlit runs this file for each interaction
    # Its first element looks through every loaded module, so it goes out before ours are loaded.
    st.html(ROOT / "visualizer" / "web" / "frame.css")

    import visualizer.state.tab  # noqa: F401 - the server has begun this import, and two at once can trip each other
    from visualizer.web.page import main

    main()
    icon = (ASSETS / "icon.svg").read_text(encoding="utf-8")
    st.set_page_config(page_title="Dreampole", page_icon=icon, layout="wide")
else:  # and imports it once, as the server
    from visualizer.web.application import MIDDLEWARE, lifespan, routes

    app = st.App(__file__, lifespan=lifespan, routes=routes(), middleware=MIDDLEWARE)
