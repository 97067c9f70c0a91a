import pytest

from covarlab.widgets import save_figure
from tests.widgets.drawing import Drawing


@pytest.fixture
def drawn(tmp_path):
    def draw(plot):
        save_figure(plot, tmp_path / "a.svg")
        return Drawing(tmp_path / "a.svg")

    return draw
