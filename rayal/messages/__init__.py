"""What the messages of every layer share: counts in words, progress, and the names of settings."""
