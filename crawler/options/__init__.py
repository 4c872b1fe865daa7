"""Every option, defined once. The command line, the configuration file and the library all read these classes."""
