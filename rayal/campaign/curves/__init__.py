"""The learning curves of a campaign's models, and what they say about its next batch."""
