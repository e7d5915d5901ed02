"""What each trainer makes of a dataset's folder, lists and settings. No volume is opened."""
