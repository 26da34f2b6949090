"""Tercet: digits, sentiment and bird sounds over HTTP."""
