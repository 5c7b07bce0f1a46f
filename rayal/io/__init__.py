"""Bytes to lines and rows: compression, archives, encodings and limits. Nothing here knows a sentence."""
