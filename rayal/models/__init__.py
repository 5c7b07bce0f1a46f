"""This package holds the segmenters: their features, training, kernels and weights. It touches no files."""
