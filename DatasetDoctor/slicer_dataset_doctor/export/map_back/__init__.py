"""Takes predictions on a cleaned copy back to the names, values and grids of its source."""
