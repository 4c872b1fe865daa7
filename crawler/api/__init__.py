"""The library's calls, one file a command, and what joins their parts."""
