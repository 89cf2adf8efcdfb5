"""What the TLS proxy in front of the site says of a request."""

from django.http import HttpRequest


def client_address(request: HttpRequest) -> str:
    """The last forwarded address is the one that the proxy wrote. A client can make up those before it."""
    return request.headers.get("X-Forwarded-For", "").rpartition(",")[2].strip() or request.META.get("REMOTE_ADDR", "")
