"""Between MRML nodes and the core. Nothing here uses Qt."""
