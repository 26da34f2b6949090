"""Data, networks and recipe of the numbers task."""
