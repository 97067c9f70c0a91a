"""Aligning two families: Jeong and Kim 2010, and a fitted aligner."""
