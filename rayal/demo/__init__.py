"""Corpora for `rayal demo`."""
