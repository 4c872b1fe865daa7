"""Where batches of URLs run: in the caller's loop, in child processes, or on Dask."""
