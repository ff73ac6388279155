"""Everything that shows a run. Pages describe a view; the browser, the terminal and the exports paint it."""

import gc

# A view is thousands of small tuples. At the default threshold, building one sets off dozens of collections.
gc.set_threshold(20_000)
