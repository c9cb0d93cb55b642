"""The methods that give an embedding, one to a file."""
