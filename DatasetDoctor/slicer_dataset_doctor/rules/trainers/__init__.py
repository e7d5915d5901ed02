"""What one trainer refuses or misreads in a folder, its lists and its settings. These need `--trainer`."""
