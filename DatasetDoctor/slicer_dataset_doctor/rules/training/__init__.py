"""Sound data that does not fit the training settings."""
