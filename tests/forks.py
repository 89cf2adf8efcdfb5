"""Runs `omethi` commands in forks of a process that has the libraries loaded, since loading them takes seconds.

That process loads nothing of Omethi, so each command reads its own settings. It ends with its standard input.
"""

import gc
import multiprocessing
import os
import runpy
import socketserver
import subprocess
import sys
import tempfile
import threading
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from multiprocessing.connection import Client, Connection
from pathlib import Path

ADDRESS = "TEST_FORK_SERVER"
LIBRARIES = (
    "babel.messages.pofile",
    "django.core.management.commands.migrate",
    "django.core.wsgi",
    "django.db.backends.sqlite3.base",
    "django.db.backends.postgresql.base",
    "pandas",
    "rich.progress",
    "sklearn.svm",
    "transformers.models.auto.tokenization_auto",
    "transformers.models.auto.modeling_auto",
    "transformers.models.xlm_roberta.modeling_xlm_roberta",
    "transformers.optimization",
)


@contextmanager
def fork_server():
    """For this process and those that it starts."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ[ADDRESS] = f"{folder}/socket"
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        command = [sys.executable, "-P", __file__]
        with subprocess.Popen(command, env=os.environ | {"OMP_NUM_THREADS": "1"}, **pipes) as server:
            assert server.stdout.readline()
            yield


def run_forked(arguments, *, environment, folder, stdin):
    """Like `subprocess.run` with captured text."""
    with tempfile.TemporaryDirectory() as scratch, Client(os.environ[ADDRESS]) as server:
        streams = [Path(scratch, name) for name in ("stdin", "stdout", "stderr")]
        streams[0].write_text(stdin)
        server.send((arguments, environment, folder, streams))
        return subprocess.CompletedProcess(arguments, server.recv(), streams[1].read_text(), streams[2].read_text())


def _command(arguments, environment, folder, streams):
    for number, path in enumerate(streams):
        os.dup2(os.open(path, os.O_RDWR | os.O_CREAT), number)
    sys.stdin, sys.argv = open(0), ["omethi", *arguments]  # noqa: SIM115
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    if "FAULT" in environment:
        runpy.run_path(Path(__file__).parent / "faults/injection/sitecustomize.py")
    import_module("omethi_site.cli").main()


@cache
def _load_libraries():
    gc.disable()
    for library in LIBRARIES:
        import_module(library)
    gc.freeze()  # Or a fork's first collection would copy every page.
    gc.enable()


class _Server(socketserver.ForkingMixIn, socketserver.UnixStreamServer):
    def process_request(self, request, client_address):
        _load_libraries()  # Not before, as most runs of single tests start no command.
        super().process_request(request, client_address)

    def finish_request(self, request, client_address):
        client = Connection(request.detach())
        process = multiprocessing.get_context("fork").Process(target=_command, args=client.recv())
        process.start()
        process.join()
        client.send(process.exitcode)


if __name__ == "__main__":
    threading.Thread(target=lambda: os._exit(len(os.read(0, 1))), daemon=True).start()
    with _Server(os.environ[ADDRESS], None) as server:
        print("listening", flush=True)
        server.serve_forever()
