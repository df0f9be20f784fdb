"""Finds the hypotheses and the path that the model scores best, and judges whether to believe them."""
