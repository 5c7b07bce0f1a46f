"""Margins, shortlists, guards and near-duplicates. Pure: arrays in, arrays out."""
