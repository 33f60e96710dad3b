"""A watched folder, for any scanner or camera that can write a file."""
