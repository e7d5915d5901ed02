"""Private. From a path to its cases: one file for each layout, and `discover` to choose among them."""
