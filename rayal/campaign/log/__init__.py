"""The log of commits that a campaign is stored as, and the ledger replayed from it."""
