"""Cuts files, pipes and pools into words, for `rayal segment`."""
