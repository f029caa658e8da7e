import re


class InputError(ValueError):
    """The input is at fault. The message is the command line's, with the keywords for the flags it names."""

    def __str__(self) -> str:
        message = super().__str__()
        switches = re.findall(r"--(no-)?(transpose|normalize|header|labels)\b", message)
        keywords = " or ".join(f"{name}={not negated}" for negated, name in switches)
        return f"{message} (in Python, {keywords})" if keywords else message


class ConvergenceWarning(UserWarning):
    """A solve stopped before its tolerance. Its bounds still hold."""
