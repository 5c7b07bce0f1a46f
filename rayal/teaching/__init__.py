"""Everything that a model can learn from beside its own labels.

`helps` decides whether to use further labels, a base or a word list, by the tests of `comparison`. `doubts` leaves out
the gaps that an annotator has probably overlooked. The other modules learn from the pool's text, as `steps` describes.
"""
