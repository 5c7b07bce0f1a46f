"""This package holds the feed-forward network: its torch module, its training and its kernels."""
