"""Keeps responses that game a classifier away from all classifiers, so that a person codes them."""

from scoring.cascade.classifiers.guard.limits import Guard

__all__ = ["Guard"]
