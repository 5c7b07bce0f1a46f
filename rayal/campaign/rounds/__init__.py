"""One round: whether it is due, what each arm draws, and the batch that annotators get."""
