"""Erases one person's responses, and all that the site has made of them."""

from scoring.services.erasure.erasing import archived_copies, erase_person, responses_of

__all__ = ["archived_copies", "erase_person", "responses_of"]
