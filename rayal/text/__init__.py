"""Sentences, their gaps and ids, and the packed arrays that hold many of them. Nothing here reads a file."""
