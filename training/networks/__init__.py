"""The networks, their examples and their training."""
