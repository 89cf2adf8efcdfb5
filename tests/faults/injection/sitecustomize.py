"""Makes a fault strike at an exact point of a real process.

FAULT is "KIND MODULE FUNCTION MARKER". It strikes when the function returns, unless the marker file exists, and creates
the marker. A marker in a folder that does not exist is never created, so that fault strikes every time.
"""

import errno
import os
import signal
import sys
from contextlib import suppress
from importlib.machinery import PathFinder
from pathlib import Path

KIND, MODULE, FUNCTION, MARKER = os.environ["FAULT"].split(" ", 3)


def faulty(function):
    def struck(*arguments, **keywords):
        result = function(*arguments, **keywords)
        if Path(MARKER).exists():
            return result
        with suppress(FileNotFoundError):
            Path(MARKER).touch()
        if KIND == "kill":
            os.kill(os.getpid(), signal.SIGKILL)
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    return struck


def patch(module):
    setattr(module, FUNCTION, faulty(getattr(module, FUNCTION)))


class Finder:
    def find_spec(self, name, path, target=None):
        if name != MODULE:
            return None
        spec = PathFinder.find_spec(name, path)
        execute = spec.loader.exec_module
        spec.loader.exec_module = lambda module: (execute(module), patch(module))
        return spec


if MODULE in sys.modules:
    patch(sys.modules[MODULE])
else:
    sys.meta_path.insert(0, Finder())
