"""Digits to learn from, and the pens and paper that make pictures of them."""
