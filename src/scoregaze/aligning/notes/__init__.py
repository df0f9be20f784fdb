"""Gives the printed heads their notes and names, once their bars have times."""
