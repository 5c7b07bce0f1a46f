"""Everything that touches a file system, through fsspec."""
