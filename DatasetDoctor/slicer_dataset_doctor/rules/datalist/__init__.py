"""Mistakes in a datalist or dataset.json."""
