"""The dock widgets. They collect parameters and show progress and numbers."""
