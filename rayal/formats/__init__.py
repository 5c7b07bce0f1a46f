"""A file a format, to and from sentences."""
