"""The formats of annotation tools, rayal's own page among them."""
