"""Private. From findings to a plan, and the one engine that applies its edits."""
