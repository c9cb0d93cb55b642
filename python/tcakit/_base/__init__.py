"""What every other folder may use: checks of parameters, warnings, and shared docstrings."""
