"""Names a process so that others on its machine can tell at once whether it has died."""

import os
import socket

import psutil


def process_name(pid: int | None = None) -> str:
    """Host, id and start time: ids alone are used again."""
    process = psutil.Process(pid)
    return f"{_machine()} {process.pid} {process.create_time() - psutil.boot_time():.0f}"


def has_died(name: str) -> bool:
    """False for a process on another machine, where only its silence tells."""
    machine, pid, started = name.rsplit(" ", 2)
    if machine != _machine():
        return False
    try:
        process = psutil.Process(int(pid))
        reused = abs(process.create_time() - psutil.boot_time() - float(started)) > 2
        return reused or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def _machine() -> str:
    """Containers may share a host name and yet not see each other's processes."""
    namespace = "/proc/self/ns/pid"
    return f"{socket.gethostname()}/{os.stat(namespace).st_ino if os.path.exists(namespace) else 0}"
