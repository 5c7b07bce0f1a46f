"""The steps of one selection, over a whole pool. `rayal select` and a campaign's round both run them.

1. The pool's survey has counted its lengths and domains.
2. `replicas` trains several models from different seeds, and makes a *scorer* of the best.
3. `plan` builds the strategy and the guards, and decides how many candidates to keep.
4. `scan` scores each shard in a task, keeps its best candidates, and merges them as they arrive.
5. `selection` picks the batch from the merged candidates. `batch` makes its table, and `description` its record.

The same input and seed give the same batch, whatever the sharding, the order of the rows or the number of workers.
That is why ties are broken, and samples are drawn, by hashes of the rows and never by their places.
"""
