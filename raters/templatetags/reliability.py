"""Judges an agreement against its threshold in a template."""

from django import template

from raters.services.monitoring.tables import against_threshold

register = template.Library()
register.filter(against_threshold)
