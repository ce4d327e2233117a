"""Exceptions. Each names the file, where there is one, and the cause, and is also the built-in one that fits."""


class Error(Exception):
    """The base of all that Tercel raises for a file, an option or a device."""


class ArgumentError(Error, ValueError):
    """An option or an array is out of range, or does not fit the model."""


class ModelError(Error, RuntimeError):
    """The model is damaged, or not one that Tercel runs."""


class InputError(Error, ValueError):
    """A picture, video, stream, list or dataset cannot be read."""


class MissingFileError(FileNotFoundError, ModelError, InputError):
    """A model, source or other file is not there. A handler for a bad model or a bad input catches it too."""


class OutputError(Error, OSError):
    """A result cannot be written."""


class UnavailableError(Error, RuntimeError):
    """A runtime or a device is not on this machine, or cannot be used in this process."""


class LimitError(Error, ValueError):
    """A file or an array asks for more than Tercel allows."""


class InternalError(Error, RuntimeError):
    """A bug in Tercel. Nothing that the caller gave is to blame."""


class TercelWarning(UserWarning):
    """An option has no effect, or one input of several was passed over."""
