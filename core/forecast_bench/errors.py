"""Errors that are told to the user in a sentence, and the channel for notices."""

import logging

notices = logging.getLogger("forecast_bench")
"""Whatever is logged here at INFO or above reaches the user, from a worker too."""


class InputError(ValueError):
    """Bad usage or input. The message names the cause and the mend."""


class Refusal(InputError):
    """A model cannot work on this data at all, such as a lone series too short to train on."""
