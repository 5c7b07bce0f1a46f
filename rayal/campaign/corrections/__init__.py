"""What the lead does to labels: audits, revisions, relabelling, retractions and undoing."""
