"""Everything that shows a run. Pages describe a view; the browser, the terminal and the exports paint it."""
