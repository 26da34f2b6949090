"""Data, networks and recipe of the birds task."""
