"""Connects the app's receivers when Django starts."""

from importlib import import_module

from django.apps import AppConfig


class RatersConfig(AppConfig):
    name = "raters"

    def ready(self) -> None:
        import_module("raters.services.receivers")
