"""Listed, or why not. Every listing rule that compares pages lives here."""
