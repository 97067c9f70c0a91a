"""The notebooks that `covarlab lab` copies."""
