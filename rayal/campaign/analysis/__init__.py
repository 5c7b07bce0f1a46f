"""The learning curves of a campaign's models, and the conclusions drawn from them."""
