"""Private. Text files: JSON, CSV, label tables, and the formats that DatasetDoctor stores."""
