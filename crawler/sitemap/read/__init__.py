"""Reading sitemaps and feeds, whatever state they are in."""
