"""Scores that we make up, and what we write into others."""
