"""Structures: reading, mapping to columns, assemblies, distances, superposition and what surrounds a residue."""
