"""Many families, on local processes or on a cluster."""
