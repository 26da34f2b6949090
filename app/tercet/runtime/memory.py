"""Giving freed memory back to the system."""

import ctypes
import gc
import platform


def release() -> None:
    """glibc keeps what a dropped model freed, in a separate heap for each thread, until it is asked."""
    gc.collect()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
