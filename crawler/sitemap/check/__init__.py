"""Holding a sitemap to the protocol and to Google's rules."""
