"""Listed, or why not. Every rule that judges a page beside the others lives here, and none makes a request."""
