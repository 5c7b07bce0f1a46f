"""A slow teacher learns from the labels and the pool, and a fast student learns from the teacher's cuts."""
