"""`tercet evaluate`: test figures, measured through the serving code."""
