class MuralError(ValueError):
    """A fault that the user can mend. Its message is one line: what, why and what to do."""
