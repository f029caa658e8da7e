class InputError(ValueError):
    """The input is at fault. The message names the place, the cause and any keyword that mends it."""


class ConvergenceWarning(UserWarning):
    """A solve stopped before its tolerance. Its bounds still hold."""
