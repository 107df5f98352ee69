"""The course's exercises: a folder each, with a declaration and starters."""
