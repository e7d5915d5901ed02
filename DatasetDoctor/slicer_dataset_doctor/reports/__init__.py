"""Private, but for the result classes that the package exports. Every output is a rendering of findings."""
