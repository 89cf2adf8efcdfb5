"""Private PostgreSQL and Redis servers on loopback. `python -m tests.servers COMMAND` gives a command PostgreSQL."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path

import psycopg

from tests.waiting import free_port, wait_until

# Debian keeps PostgreSQL's programs off the PATH.
PROGRAMS = os.pathsep.join([os.environ["PATH"], *map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin")))])


class Server:
    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="omethi-server-"))
        self.port = free_port()
        self.process = None
        self.user = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        self.crash()
        shutil.rmtree(self.folder)

    def launch(self, program, *arguments):
        command = [shutil.which(program, path=PROGRAMS), *map(str, arguments)]
        quiet = subprocess.DEVNULL
        return subprocess.Popen(command, user=self.user, cwd=self.folder, stdout=quiet, stderr=quiet)

    def crash(self):
        self.process.send_signal(self.crash_signal)
        self.process.wait()


class Postgres(Server):
    crash_signal = signal.SIGQUIT

    def __init__(self, *settings):
        super().__init__()
        self.settings = [part for setting in ("unix_socket_directories=", *settings) for part in ("-c", setting)]
        self.url = f"postgres://postgres@127.0.0.1:{self.port}/postgres"
        if os.geteuid() == 0:  # It refuses to run as root.
            self.user = "nobody"
            shutil.chown(self.folder, self.user)
        setup = ["-U", "postgres", "--auth=trust", "--encoding=UTF8", "--locale=C.UTF-8", "--no-sync"]
        assert self.launch("initdb", "-D", "data", *setup).wait() == 0

    def start(self):
        self.process = self.launch("postgres", "-D", "data", "-h", "127.0.0.1", "-p", self.port, *self.settings)
        wait_until(lambda: self.launch("pg_isready", "-h", "127.0.0.1", "-p", self.port).wait() == 0)


class Redis(Server):
    crash_signal = signal.SIGKILL

    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"

    def start(self):
        self.process = self.launch("redis-server", "--bind", "127.0.0.1", "--port", self.port, "--save", "")
        wait_until(self.listens)

    def listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


@contextmanager
def empty_database(server_url, like="/template1"):
    name = f"omethi_{uuid.uuid4().hex}"
    with psycopg.connect(server_url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name} TEMPLATE {like.rpartition('/')[2]}")
        yield f"{server_url.rpartition('/')[0]}/{name}"
        connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


if __name__ == "__main__":
    # Autovacuum never sees a test's uncommitted rows, so it would tell the planner that every table is empty.
    with Postgres("fsync=off", "autovacuum=off") as postgres:
        sys.exit(subprocess.call(sys.argv[1:], env=os.environ | {"DATABASE_URL": postgres.url}))
