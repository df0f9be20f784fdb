"""Hands an alignment on as a file."""
