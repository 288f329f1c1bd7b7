"""One warning for one fault."""

import logging


class BadSamplesOnce(logging.Filter):
    """Once a recording has said where it has NaN, each model, channel and segment need not."""

    _placed = False

    def filter(self, record: logging.LogRecord) -> bool:
        if hasattr(record, "bad_sample"):
            self._placed = True
            return True
        return not (self._placed and "NaN or infinite, and" in record.getMessage())
