"""Connects the app's receivers when Django starts."""

from django.apps import AppConfig
from django.db.backends.signals import connection_created

from scoring.services.turns import announce_writes


class ScoringConfig(AppConfig):
    name = "scoring"

    def ready(self) -> None:
        connection_created.connect(announce_writes)
