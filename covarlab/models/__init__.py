"""The mathematics under the methods and the analyses, on arrays: models, their solvers, and the fitted networks."""
