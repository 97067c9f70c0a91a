"""Pairs as tables and as scripts for other programs; other programs' scores as methods."""
