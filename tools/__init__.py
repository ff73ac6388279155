"""Commands that regenerate the files in assets/. Run each as `python -m tools.NAME`."""
