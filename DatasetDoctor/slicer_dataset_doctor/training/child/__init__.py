"""Runs in the training interpreter, where nothing else of DatasetDoctor is installed.

The folder is copied and run from there, so it imports nothing from outside itself.
"""
