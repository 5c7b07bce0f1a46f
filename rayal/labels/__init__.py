"""The ledger of labels: who said what, and what counts. Pure: time is passed in."""
