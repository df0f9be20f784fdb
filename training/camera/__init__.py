"""Simulated wear, photos and video of pages."""
