"""Work in a child process, which has no scene: nothing here imports Slicer."""
