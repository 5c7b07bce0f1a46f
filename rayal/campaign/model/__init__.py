"""The campaign's model: the labels that it learns from, its students, and the rows that are held out to judge it."""
