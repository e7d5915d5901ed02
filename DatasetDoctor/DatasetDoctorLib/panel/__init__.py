"""The widgets. They do no voxel arithmetic."""
