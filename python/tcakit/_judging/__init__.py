"""Whether adapting helped, without target labels or with a few."""
