"""What annotators send back, from the inbox to the log."""
