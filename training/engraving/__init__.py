"""Flat pages with their labels: engraved ones, and scans."""
