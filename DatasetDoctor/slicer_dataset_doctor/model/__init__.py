"""Private. Frozen data shared by every layer, and the geometry that goes with it. No file is opened here."""
