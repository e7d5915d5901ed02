"""The same scan or patient more than once."""
