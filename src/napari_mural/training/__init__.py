"""Synthetic murals, data sets, losses and the training loop."""
