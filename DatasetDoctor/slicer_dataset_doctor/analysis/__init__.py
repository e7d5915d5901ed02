"""Private. What several rules share: the class map, likeness, and what is usual for a dataset. It sees only facts."""
