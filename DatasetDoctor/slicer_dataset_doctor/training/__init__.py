"""Private. Runs real trainers in another process. Only `child` imports them."""
