"""Short hashes by which a saved model recognises its training examples without holding their text."""

import base64
import zlib
from collections.abc import Iterable
from hashlib import blake2b


def fingerprint(description: str, size: int) -> bytes:
    """Saved models hold these `size` bytes, so a caller must never change how it describes an example."""
    return blake2b(description.encode(errors="surrogatepass"), digest_size=size).digest()


def checksum(text: str) -> int:
    """32 bits, and quicker than a fingerprint."""
    return zlib.crc32(text.encode(errors="surrogatepass"))


def pack(fingerprints: Iterable[bytes]) -> str:
    return base64.b64encode(b"".join(sorted(fingerprints))).decode()


def unpack(packed: str, size: int) -> list[bytes]:
    joined = base64.b64decode(packed)
    return [joined[start : start + size] for start in range(0, len(joined), size)]
