"""How much freed memory goes back to the system, where the allocator is glibc's."""

import ctypes
import gc
import platform

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # mallopt's names


def release() -> None:
    """glibc keeps what a dropped model freed, in a separate heap for each thread, until it is asked."""
    gc.collect()
    if _GLIBC:
        _GLIBC.malloc_trim(0)


def reuse() -> None:
    """Keep a few freed megabytes. Faulting a picture's pages in again takes longer than decoding it."""
    if _GLIBC:
        _GLIBC.mallopt(_MMAP_THRESHOLD, 8 << 20)
        _GLIBC.mallopt(_TRIM_THRESHOLD, 16 << 20)
