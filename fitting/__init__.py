"""Rebuilding the fitted parameters in data/fitted. Run one as `python -m fitting.NAME`."""
