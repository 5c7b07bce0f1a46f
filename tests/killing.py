"""Child processes that signal themselves at a chosen write."""

import itertools
import os
import signal


def forked(work, signal_at=None, stop=signal.SIGKILL):
    """Run `work` in a child process that signals itself at its nth sync: before or after a file gets its name."""
    pid = os.fork()
    if pid:
        return pid
    try:
        count = itertools.count(1)
        sync = os.fsync
        os.fsync = lambda file: os.kill(os.getpid(), stop) if next(count) == signal_at else sync(file)
        os._exit(work())
    finally:
        os._exit(99)


def exit_status(pid):
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
