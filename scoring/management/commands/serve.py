"""`omethi serve`."""

import gc
from argparse import ArgumentParser
from typing import Any

import waitress
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver

from omethi_site.launcher import workers_running
from omethi_site.threads import ReadersAndWriters
from scoring.errors import OmethiError
from scoring.management.base import OmethiCommand
from scoring.services.accounts.invitations import first_administrator_link
from scoring.services.jobs.queue import QUEUES

EVERY_ADDRESS = ("0.0.0.0", "::")
LARGEST_UPLOAD = 8 * 2**30


class Command(OmethiCommand):
    help = "Start the site and its workers. Ctrl-C stops them all."
    has_result = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="0.0.0.0 lets other machines in")
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--demo", action="store_true", help="add a synthetic assessment to try")
        parser.add_argument("--no-workers", action="store_true", help="leave jobs to `omethi worker`")

    def run(self, **options: Any) -> None:
        host, port = options["host"], options["port"]
        server = self.listen(host, port)
        shown = "localhost" if host in EVERY_ADDRESS else f"[{host}]" if ":" in host else host
        # Told to listen everywhere and given no public address, it answers to whatever name reaches it.
        settings.ALLOWED_HOSTS.append("*" if host in EVERY_ADDRESS and not settings.OMETHI_URL else shown)
        address = settings.OMETHI_URL or f"http://{shown}:{port}"

        with workers_running(() if options["no_workers"] else QUEUES):
            passwords = {}
            if options["demo"]:
                from scoring.services.demo import prepare_demo

                passwords = prepare_demo()
            self.say(f"\nOmethi is at {address}/ and keeps its data in {settings.OMETHI_HOME}. Ctrl-C stops it.")
            if passwords:
                self.say("\nThe demo's responses are synthetic and model-labelled. Sign in as:")
            for name, password in passwords.items():
                self.say(f"  {name:<17} password {password}")
            if link := first_administrator_link():
                self.say(f"\nCreate the first administrator with this one-time link:\n  {address}{link}")
            get_resolver().check()  # Loads every view now, so that the first request does not wait for that.
            gc.freeze()  # Or each full collection walks all loaded code, while every rater waits.
            server.run()

    def listen(self, host: str, port: int) -> Any:
        if not 0 < port < 2**16:
            raise OmethiError(f"The port must be from 1 to 65535, not {port}.")
        try:
            return waitress.create_server(
                get_wsgi_application(),
                host=host,
                port=port,
                _dispatcher=ReadersAndWriters(),
                connection_limit=900,
                asyncore_use_poll=True,
                max_request_body_size=LARGEST_UPLOAD,
                # Behind a TLS proxy, Django reads the scheme from its header.
                clear_untrusted_proxy_headers=not settings.OMETHI_URL.startswith("https://"),
            )
        except (OSError, ValueError) as error:
            raise OmethiError(f"Cannot listen on {host}:{port} ({error}). Choose another --host or --port.") from error
