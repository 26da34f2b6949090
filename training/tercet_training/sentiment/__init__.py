"""Data, networks and recipe of the sentiment task."""
