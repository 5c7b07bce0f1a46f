"""This package is copied into each packaged model, so it imports numpy and the standard library alone."""
