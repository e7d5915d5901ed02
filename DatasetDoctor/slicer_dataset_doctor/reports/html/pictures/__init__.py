"""Slices of the scans, with their labels and faults painted."""
