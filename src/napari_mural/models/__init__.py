"""The torch modules, their weights and the device that they run on."""
