"""Inputs and servers that the tests make for themselves."""
