"""Segmenters: their features, training, fast kernels and stored weights. Pure."""
