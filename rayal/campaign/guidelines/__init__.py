"""A change of guideline or of model: revisions, relabelling, regimes, and past rounds seen again."""
