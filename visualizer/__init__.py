"""Everything that shows a run. Pages describe a view; the browser, the terminal and the exports paint it."""

import gc

# A view is thousands of small tuples and no garbage. At the default of 700,
# looking for some delays every screen.
gc.set_threshold(20_000)
