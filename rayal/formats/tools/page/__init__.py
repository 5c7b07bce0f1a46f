"""The page on which people annotate. It is a batch's file, and `rayal serve` serves it too."""
