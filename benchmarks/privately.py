"""Run a script in a process that may start the private Ray. Usage: privately.py SCRIPT [ARGUMENTS]"""

import sys

from rayal.execution.private_ray import private_process

if __name__ == "__main__":
    with private_process(sys.argv[1:]) as process:
        sys.exit(process.wait())
