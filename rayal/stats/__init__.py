"""This package measures segmenters and learning curves. It touches no files."""
