"""A seeded generator of hard models, whose truths share no code with pirp.

A kind is a function from a `Draw` to a `Case`: a model file, a command, and a judge that knows the truth.
To add one, write that function and list it in `kinds.py`.
"""
