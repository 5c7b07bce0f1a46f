"""One round of a campaign. Start reading at `round`, which runs these steps.

1. `due` says from the log alone whether there is work. Most rounds end here, waiting for answers.
2. `advance` trains and measures the model, and stops the campaign if a rule says so. With no labels yet, `start` orders
   a first, random batch instead.
3. `draw` chooses the rows, and `order` cuts them to the budget. `claims` leaves out the text that is paid for already.
4. `batch_files` makes the annotators' files, and `publication` writes them once the batch is committed.
"""
