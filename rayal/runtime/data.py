"""A package has its own copy of this file, which holds its arrays as a compressed .npz file in base64."""

ARRAYS = b""
