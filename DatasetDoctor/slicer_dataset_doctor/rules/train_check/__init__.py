"""What a real trainer was seen to do. Only `train-check` and `handoff` report these."""
