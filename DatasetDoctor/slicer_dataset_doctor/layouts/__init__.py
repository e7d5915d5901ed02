"""Private. From a path to its cases: one file for each layout, and what they share."""
