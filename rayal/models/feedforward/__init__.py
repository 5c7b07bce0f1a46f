"""Trains the feed-forward network of `rayal.models.network`, which is the default kind of model."""
