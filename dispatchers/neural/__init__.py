"""Neural dispatchers: the only importer of torch."""
