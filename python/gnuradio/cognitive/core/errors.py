"""The errors that users can cause. Each message names the cause and the cure."""


class CognitiveError(Exception):
    """Base of every error that the command shows as one line, without a traceback."""


class RecordingError(CognitiveError):
    """A recording cannot be read, or does not suit the job."""


class ModelError(CognitiveError):
    """A model file cannot be found, loaded or run."""


class OutputError(CognitiveError):
    """An output cannot be written without losing something."""


class InstallError(CognitiveError, ImportError):
    """A part that this job needs is not installed."""
