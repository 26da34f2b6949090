"""Bytes to pixels, and bytes to a stream of samples."""
