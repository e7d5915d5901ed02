"""The training check, as the parent process sees it."""
