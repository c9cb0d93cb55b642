"""Python's values as the core takes them, and the core's as Python shows them."""
