"""`rayal round` as a job: ray job submit --working-dir jobs -- python run_round.py CAMPAIGN"""

import sys

from rayal.cli.app import main

if __name__ == "__main__":
    main(["round", *sys.argv[1:]])
