"""From the log of a trainer to the cause of its error."""
