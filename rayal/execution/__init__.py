"""Where tasks run. The only importer of Ray."""
