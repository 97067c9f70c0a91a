"""Panels: widgets over a shared `View`. Each also works alone."""
