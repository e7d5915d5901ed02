"""Private. Writes a cleaned folder: its volumes, its side files and its change log."""
