"""Which birds sing in a recording, and when."""
