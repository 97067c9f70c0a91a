"""Running long work: on threads, with a progress bar, and only if it fits the machine."""

from covarlab.work.cost import Cost
from covarlab.work.threads import Workers, kernel, progress_bar, spans

__all__ = ["Cost", "Workers", "kernel", "progress_bar", "spans"]
