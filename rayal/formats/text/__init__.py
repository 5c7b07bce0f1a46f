"""The formats that are plain text, with a sentence on a line or in a block of lines."""
