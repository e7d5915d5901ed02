"""Images and labels that do not pair up."""
