"""Data, networks and recipe of the digits task."""
