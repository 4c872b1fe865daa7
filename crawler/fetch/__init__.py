"""Ways to turn a URL into a response."""
