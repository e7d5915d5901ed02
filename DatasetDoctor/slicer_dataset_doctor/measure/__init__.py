"""Private. The one pass over a case's voxels, which turns them into facts."""
