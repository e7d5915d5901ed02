"""Finds the shapes that a slip of the hand leaves. Each search starts with a test that sound anatomy fails cheaply."""
