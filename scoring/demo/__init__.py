"""The demo's items and responses. They are synthetic: a language model wrote and labelled the phrases."""

from scoring.demo.files import write_demo_files

__all__ = ["write_demo_files"]
