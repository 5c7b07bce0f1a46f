"""Sentences, gaps, ids and packed arrays. Pure."""
