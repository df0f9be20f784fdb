"""Decoding: where what was seen meets the piece. Distances are in staff spaces, and scores in nats."""
