"""What a crawl decides, as pure functions: no sockets, files or clock."""
