"""Compiled inner loops that know nothing of biology: vector lanes, dynamic programming, counts and products."""
