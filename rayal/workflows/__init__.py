"""The steps of `rayal select` and `rayal train`, from the user's files to a batch or a model."""
