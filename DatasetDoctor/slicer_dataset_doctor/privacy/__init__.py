"""Private. --hide-names: the stand-ins for real names, and the key that leads back."""
