"""Analyses: a result in, labelled data out."""
