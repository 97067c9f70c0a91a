"""Structures: reading, mapping to columns, distances and secondary structure."""
