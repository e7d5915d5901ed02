"""Private. Keeps what people decided and corrected, in a folder beside the dataset."""
