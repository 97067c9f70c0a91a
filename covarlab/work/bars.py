"""tqdm's bar. In a notebook this loads ipywidgets, so import it only when a bar is wanted."""

from typing import Any

from tqdm.auto import tqdm


class Bar(tqdm):
    """A bar that leaves nothing in a saved notebook, where a closed widget would reopen as an error."""

    def __init__(self, **options: Any) -> None:
        self._output: Any = None
        is_widget = any(base.__module__ == "tqdm.notebook" for base in tqdm.__mro__)
        super().__init__(leave=False, **options, **({"display": False} if is_widget else {}))
        if is_widget and not self.disable:
            from IPython.display import display

            self._output = display(self.container, display_id=True)

    def close(self) -> None:
        super().close()
        if self._output:
            self._output.update({"text/plain": ""}, raw=True)
            self._output = None
