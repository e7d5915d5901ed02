"""Private. The one door to the core: the command line, the console and the panel import only this and `model`.

`session.Session` carries a piece of work on a dataset. The public functions are short uses of it.
"""
