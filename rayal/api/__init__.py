"""The functions behind the commands. `rayal.__all__` lists the public ones."""
