"""Classes, their values and their names."""
