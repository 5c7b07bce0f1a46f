"""Takes in the files and the saved answers that annotators send, and places each answer."""
