"""Strategies, guards, shortlists and the pick. Nothing here reads a file: arrays go in and arrays come out."""
