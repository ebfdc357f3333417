"""A reader for each kind of document. Each gives markdown that says what the author sees."""
