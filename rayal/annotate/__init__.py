"""The page on which annotators mark word boundaries, as one offline file or behind a server."""
