"""What the layouts that have a list of their cases share."""
