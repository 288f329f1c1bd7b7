"""GNU Radio blocks. They move samples, tags and messages; `core` decides."""
