"""Independent random numbers from the one draw that each response gets at import."""

from hashlib import blake2b
from struct import pack


def redraw(draw: float, purpose: bytes) -> float:
    """A number in [0, 1) that is fixed by the draw, yet unrelated to it and to its numbers for other purposes."""
    digest = blake2b(pack("<d", draw), digest_size=6, person=purpose).digest()
    return int.from_bytes(digest, "little") / 2**48
