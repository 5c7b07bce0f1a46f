"""A bond forbids a break that the classes of the two code points beside it would allow.

These lists are the only ones. The kernels, the packages and the annotator's page all read a table
of classes to which they have been added as flags. No model has a bond as a feature, so the lists may grow.
"""

BOND_BEFORE, BOND_AFTER = 16, 32
"""Added to a code point's class, these say that no break falls before it, and that none falls after it."""
OPENS, CLOSES = 64, 128
"""No break falls between two code points that have these, if both are white space or neither is."""

DRAWN_ON_THE_LAST = frozenset(
    (
        *(0x0E33, 0x0EB3),  # Thai and Lao AM
        *(0xFF9E, 0xFF9F),  # the voicing marks of half-width katakana
        *range(0xF701, 0xF70F), *range(0xF710, 0xF71B),  # Thai tone marks and vowels in Windows' fonts' private use
        *range(0xF884, 0xF89A), *range(0xF89B, 0xF89E),  # the same in the Mac's
        *(0x200C, 0x200D),  # the joiners
        *range(0x1160, 0x1200), *range(0xD7B0, 0xD7FC),  # Hangul's vowels and finals, where they are not composed
    )
)  # fmt: skip
"""These work as combining marks, though Unicode does not class them so."""

STACKERS = frozenset(
    (0x1039, 0x17D2, 0x1A60, 0x1BAB, 0xAAF6, 0x10A3F, 0x11133, 0x1193E, 0x11A47, 0x11A99, 0x11D45, 0x11D97)
)
"""Unicode's invisible stackers, such as Myanmar's and the Khmer coeng, put the next letter under the last."""

PREFIXES = frozenset(
    (*range(0x600, 0x606), 0x6DD, 0x70F, 0x890, 0x891, 0x8E2, 0xD4E, *range(0x1100, 0x1160), *range(0xA960, 0xA97D))
)
"""Arabic's number signs, and Hangul's initials where they are not composed, are drawn with what follows them."""

_CONJUNCT_SCRIPTS = (0x900, 0x980, 0xA80, 0xB00, 0xC00, 0xD00)
OPENERS = frozenset((0x0D, *(block + 0x4D for block in _CONJUNCT_SCRIPTS)))
CLOSERS = frozenset((0x0A, *(block + place for block in _CONJUNCT_SCRIPTS for place in range(0x15, 0x3A))))
"""A carriage return is bound to a line feed, and the virama of an Indic script to the consonant of its conjunct."""
