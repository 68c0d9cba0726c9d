"""The errors that commands report in one line, without a traceback."""


class InputError(ValueError):
    """A file, row, option or model that cannot be used. The message says why, and what to do."""


class NotFiniteError(InputError):
    """A model gave NaN or infinity."""


class HubError(InputError):
    """The Hugging Face Hub could not be reached, or did not hand over a model."""
