"""This package draws charts, and writes the self-contained pages that hold them."""
