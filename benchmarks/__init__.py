"""Timings and many-seed measurements. Run each as `python -m benchmarks.NAME`."""
