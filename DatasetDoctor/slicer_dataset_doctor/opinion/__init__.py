"""Private. A second opinion of the labels: where it comes from, how it differs, and which differences stand out."""
