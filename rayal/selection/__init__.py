"""How lines are ranked, and how a batch is picked from the best. Nothing here reads a file.

During the scan, a *strategy* scores each line, the *guards* drop some, and `shortlist` keeps the best as *candidates*.
Then `picker` fills the batch from the whole pool's candidates, by a `walk` that passes over `near_duplicates`.
"""
