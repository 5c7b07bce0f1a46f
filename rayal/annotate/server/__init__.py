"""`rayal serve`: the annotator's page for a whole team, with a personal link for each member."""
