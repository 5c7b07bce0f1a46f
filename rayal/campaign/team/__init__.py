"""The people: who gets which rows, their links, their figures and their disputes."""
