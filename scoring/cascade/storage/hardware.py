"""Chooses the device, and the precision that it computes quickly."""

from contextlib import AbstractContextManager
from functools import cache

import torch


@cache
def device() -> torch.device:
    """CUDA or MPS where present, else the CPU."""
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


@cache
def has_bf16() -> bool:
    """Whether the device multiplies bfloat16 natively. Emulated, it is slower than float32."""
    if device().type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    if device().type == "mps":
        return torch.backends.mps.is_macos_or_newer(14, 0)
    return torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported()


def has_int8() -> bool:
    """Whether the device is a processor on which oneDNN multiplies int8 quickly."""
    return device().type == "cpu" and torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")


def mixed_precision() -> AbstractContextManager:
    """Runs matrix products in bfloat16 where that is quicker."""
    return torch.autocast(device().type, dtype=torch.bfloat16, enabled=has_bf16())
