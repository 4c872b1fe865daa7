"""A generated site and its loopback server, for `crawler bench`, benchmarks and tests."""
