"""Private. The data that every layer shares, and the geometry that goes with it. No file is opened here."""
