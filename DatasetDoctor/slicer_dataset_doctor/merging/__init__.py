"""Private. Makes one diagnosis of those of several datasets, from which one plan and one copy follow."""
