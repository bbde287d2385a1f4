"""Files that come from an LMS, and whose they are."""
