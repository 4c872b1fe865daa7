"""Streaming entries into shards, and publishing them."""
