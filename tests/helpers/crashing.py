"""Run one change and die, as `kill -9` would, just before its Nth step on the disk."""

import importlib
import os
import sys

import lorewell
from lorewell.store import repository, writer  # noqa: F401 (loaded once, before any fork)

STEPS = ("fsync", "link", "mkdir", "rename", "replace", "rmdir", "unlink")
CHANGES = {
    "move": lambda base: base.move("a/hub", "b/centre"),
    "move-folder": lambda base: base.move("a", "b/c"),
    "append": lambda base: base.append("one", "appended"),
}


def does_nothing(step, path):
    return step in ("mkdir", "unlink") and os.path.lexists(path) == (step == "mkdir")


def crash_at(step, folder, change):
    """Returns whether the child died before finishing."""
    child = os.fork()
    if child:
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert status in (0, 9), status
        return status == 9
    countdown = iter(range(step, -1, -1))

    def guard(function):
        def guarded(*arguments, **options):
            if not does_nothing(function.__name__, arguments[0]) and next(countdown) == 0:
                os._exit(9)
            return function(*arguments, **options)

        return guarded

    for name in STEPS:
        setattr(os, name, guard(getattr(os, name)))
    CHANGES[change](lorewell.open(folder))
    os._exit(0)


if __name__ == "__main__":
    for module in ("filelock", "lorewell.store.git_tools", "pyromark", "yaml"):
        importlib.import_module(module)
    for line in sys.stdin:
        step, change, folder = line.rstrip("\n").split(" ", 2)
        print(crash_at(int(step), folder, change), flush=True)
