"""--update: builds the next state of an earlier copy in the staging folder, and swaps the two."""
