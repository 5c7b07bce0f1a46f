"""The formats that have named columns, and what those columns mean."""
