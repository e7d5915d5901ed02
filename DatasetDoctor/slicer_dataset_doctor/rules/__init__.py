"""Private. The rules, one file each and one folder for each group, and the registry that runs them."""
