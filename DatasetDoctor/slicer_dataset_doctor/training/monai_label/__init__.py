"""Hands a cleaned folder to a MONAI Label server."""
