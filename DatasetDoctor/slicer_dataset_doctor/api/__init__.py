"""Private. One file for each job; the package itself exports what is public."""
