"""Measures of a segmenter. Pure."""
