"""One selection: train replicas, scan shards, merge."""
