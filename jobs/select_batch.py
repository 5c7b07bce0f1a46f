"""`rayal select` as a job: ray job submit --working-dir jobs -- python select_batch.py --pool ..."""

import sys

from rayal.cli.app import main

if __name__ == "__main__":
    main(["select", *sys.argv[1:]])
