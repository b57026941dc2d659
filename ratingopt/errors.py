"""Every error that ratingopt raises on purpose."""


class RatingOptError(Exception):
    """Base class. The message is one line, meant for the user."""


class InputError(RatingOptError, ValueError):
    """The table or the settings are wrong. The message names the cause and the remedy."""


class ZeroModelError(InputError):
    """The best score is zero for every firm, which is no model."""


class SolverError(RatingOptError):
    """A solver gave no answer that can be trusted."""
