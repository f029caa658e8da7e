"""The kinds of case with data, vectors, restricted laws and functions of statistics."""
