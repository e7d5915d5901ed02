"""Private. Pure functions from facts to findings: one file for each rule, one folder for each group."""
