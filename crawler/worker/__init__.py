"""URLs in, facts out, and the messages that carry them."""
