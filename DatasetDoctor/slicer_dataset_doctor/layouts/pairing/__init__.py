"""How files are matched into cases, by their names and their grids."""
