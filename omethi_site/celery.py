"""The Celery app, and the care of its embedded broker."""

import os
import sqlite3
from contextlib import closing

from celery import Celery
from django.conf import settings
from kombu.transport import sqlalchemy

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "omethi_site.settings")

app = Celery("omethi")
app.config_from_object("django.conf:settings", namespace="CELERY")

# As a transport option it would be passed on to SQLAlchemy, which rejects it.
sqlalchemy.Transport.polling_interval = 0.2

EMBEDDED = "sqla+sqlite:///"


def prepare_embedded_broker(queues: tuple[str, ...]) -> None:
    """Create its tables and queues before several processes race to."""
    if _execute("PRAGMA journal_mode=WAL"):
        with app.connection_for_write() as connection:
            for queue in queues:
                connection.default_channel.queue_declare(queue)


def prune_embedded_broker() -> None:
    """The transport only hides the messages that it has delivered."""
    _execute("DELETE FROM kombu_message WHERE NOT visible")


def _execute(statement: str) -> bool:
    if not settings.CELERY_BROKER_URL.startswith(EMBEDDED):
        return False
    with closing(sqlite3.connect(settings.CELERY_BROKER_URL.removeprefix(EMBEDDED), timeout=30)) as broker, broker:
        broker.execute(statement)
    return True
