"""`rayal serve`: a link for each annotator, and the rounds that keep them in work."""
