"""Settings for the whole process. Only our own programs apply them, never an import."""

import gc

from threadpoolctl import threadpool_limits


def tune_process() -> None:
    # A view is thousands of small tuples. At the default threshold, building one sets off dozens of collections.
    gc.set_threshold(20_000)
    threadpool_limits(1)  # the networks are tiny, and the other cores are for training
