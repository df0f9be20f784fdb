"""The practice page: a local server, the pieces that it keeps, and the page itself in static/."""
