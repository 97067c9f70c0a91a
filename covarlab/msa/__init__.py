"""Alignments: formats, alphabets, reference columns, weights and filters."""
