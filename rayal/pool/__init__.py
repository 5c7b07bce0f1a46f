"""The pool of unlabelled sentences: open it, cut it into shards, survey it, and build one."""
