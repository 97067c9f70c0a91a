"""The Potts model with its solver and sampler, the graphical lasso, and the fitted networks."""
