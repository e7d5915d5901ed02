"""What to do next. A step is offered only if it will work, and says what it will cost."""
