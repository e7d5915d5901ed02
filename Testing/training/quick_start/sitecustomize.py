"""On the path of the trainers that the tests start: a fifth of their start-up is the garbage collector."""

import gc

gc.set_threshold(1_000_000)
