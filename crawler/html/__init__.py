"""Reading a page: its links, directives, content, media and structured data."""
