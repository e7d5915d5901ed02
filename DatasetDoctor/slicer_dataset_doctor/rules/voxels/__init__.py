"""Voxel values that training cannot use."""
