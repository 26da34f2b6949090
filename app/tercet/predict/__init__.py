"""`tercet predict`: answers for files and folders, with no server."""
