"""The ledger of labels: who said what, and what counts. It knows no files, and time is passed in."""
