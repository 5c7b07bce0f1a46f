"""Rehearsals: the real pipeline with gold labels as the annotator, and the paper's experiments."""
