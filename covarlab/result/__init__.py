"""The Dataset that `analyze` returns: its layout and settings, what can be added to it, saving it, and its summary."""
