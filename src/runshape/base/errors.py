"""The exception that every expected failure raises."""


class RunshapeError(Exception):
    """Bad input or a failure that the user can act on. The message names the cause and the fix."""


class LaunchError(RunshapeError):
    """The program to be observed could not be started."""

    def __init__(self, message: str, exit_status: int) -> None:
        super().__init__(message)
        self.exit_status = exit_status
        """As a shell would give it: 126 for cannot run, 127 for not found."""
