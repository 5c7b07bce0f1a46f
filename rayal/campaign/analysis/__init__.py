"""Each arm's models, their learning curves, and the conclusion drawn from them."""
