"""Judges an agreement against its threshold in a template."""

from django import template

from raters.services.monitoring.tables import standing

register = template.Library()
register.filter(standing)
