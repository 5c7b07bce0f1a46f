"""The commands. Each takes its flags, calls the API and prints the result."""
