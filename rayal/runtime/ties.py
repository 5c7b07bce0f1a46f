"""A tie forbids a break that the classes of the two code points beside it would allow.

These lists are the only ones. The kernels, the numpy network, the ONNX graph and the annotator's page all read a table
of classes to which they have been added as flags. No model has a tie as a feature, so the lists may grow.
"""

TIED_BEFORE, TIED_AFTER = 16, 32
"""Added to a code point's class, these say that no break falls before it, and that none falls after it."""

DRAWN_ON_THE_LAST = frozenset(
    (
        *(0x0E33, 0x0EB3),  # Thai and Lao AM
        *(0xFF9E, 0xFF9F),  # the voicing marks of half-width katakana
        *range(0xF701, 0xF70F), *range(0xF710, 0xF71B),  # Thai tone marks and vowels in Windows' fonts' private use
        *range(0xF884, 0xF89A), *range(0xF89B, 0xF89E),  # the same in the Mac's
    )
)  # fmt: skip
"""These work as combining marks, though Unicode does not class them so."""

STACKERS = frozenset(
    (0x1039, 0x17D2, 0x1A60, 0x1BAB, 0xAAF6, 0x10A3F, 0x11133, 0x1193E, 0x11A47, 0x11A99, 0x11D45, 0x11D97)
)
"""Unicode's invisible stackers, such as Myanmar's and the Khmer coeng, put the next letter under the last."""
