"""What the plots of sectors and subfamilies show, on the screen and when saved."""

import numpy as np
import pytest

import covarlab as cl
from covarlab.analysis.numbering import residue_names
from covarlab.widgets.plots.sectors import SECTOR_COLOURS, plot_projections, plot_sector_matrix
from covarlab.widgets.plots.subfamilies import plot_group_residues, plot_specificity
from covarlab.widgets.style import BLUE, GREY, ORANGE, group_colours
from tests.helpers import fasta, random_rows

GROUPS = cl.example_groups("trypsin")


@pytest.fixture(scope="module")
def found(trypsin):
    return cl.sectors(trypsin, n=3)


def data_of(plot, name):
    return plot.select_one({"name": name}).data


def test_the_matrix_is_ordered_by_sector_and_names_its_pairs(trypsin, found, drawn):
    plot = plot_sector_matrix(found)
    cells, bars = data_of(plot, "couplings"), data_of(plot, "sectors")
    assert bars["size"] == found.member.sum("i").values.tolist() and bars["colour"] == list(SECTOR_COLOURS[:3])
    at = cells["pair"].index("D189 – S195")
    i, j = cl.position(trypsin, "D189"), cl.position(trypsin, "S195")
    assert cells["coupling"][at] == pytest.approx(found.matrix.sel(i=i, j=j).item(), abs=1e-3)
    for position, place in ((i, cells["y"][at]), (j, cells["x"][at])):
        assert np.searchsorted(bars["start"], place) == found.member.sel(i=position).idxmax()
    assert {"1", "2", "3", "Members, by sector"} <= set(drawn(plot).words)


def test_too_many_members_are_cut_down_to_each_sectors_leading_ones(found):
    member = found.loading == found.loading.max("sector")
    plot = plot_sector_matrix(found.assign(member=member))
    assert sum(data_of(plot, "sectors")["size"]) == 140 and "140 leading" in plot.xaxis[0].axis_label
    best = residue_names(found)[found.loading.sel(sector=1).argmax("i")]
    assert data_of(plot, "couplings")["pair"][0] == f"{best} – {best}"


def test_each_row_is_drawn_once_in_its_groups_colour(found, drawn):
    plot = plot_projections(found, GROUPS, axes=(3, 2))
    assert sum(len(layer.data_source.data["x"]) for layer in plot.renderers) == found.sizes["row"]
    (layer,) = plot.legend[0].items[0].renderers
    rows = layer.data_source.data
    assert set(rows["group"]) == {"trypsin"} and layer.glyph.fill_color == BLUE
    np.testing.assert_allclose([rows["x"], rows["y"]], found.projection.sel(sector=[3, 2], row=rows["row"]), atol=1e-4)
    assert {"trypsin", "chymotrypsin", "the rest", "Along sector 3"} <= set(drawn(plot).words)
    with pytest.raises(cl.InputError, match="Unknown sector 4"):
        plot_projections(found, axes=(1, 4))


def test_one_sector_and_none(found, drawn):
    assert {"Along sector 2", "Row of the alignment"} <= set(drawn(plot_projections(found.sel(sector=[2]))).words)
    for plot in (plot_sector_matrix, plot_projections):
        assert "No sectors stand out from chance" in drawn(plot(found.sel(sector=[]))).words


def test_the_largest_groups_get_the_colours():
    colours = group_colours([*"zzzyy", *"abcdefg", *[""] * 9, *["Other"] * 9])
    assert (colours["z"], colours["y"]) == (BLUE, ORANGE) and len(set(colours.values())) == 9
    assert {label for label in colours if colours[label] == GREY} == {"g", "Other", ""}


def test_specificity_marks_and_names_the_best(trypsin, drawn):
    specific = cl.specificity(trypsin, GROUPS, labels=["trypsin", "chymotrypsin"])
    plot = plot_specificity(specific)
    bars = plot.select_one({"name": "targets"}).data_source.data
    assert plot.name == "specificity" and bars["i"] == trypsin.i.values.tolist()
    assert [colour == BLUE for colour in bars["colour"]] == (specific.fdr <= 0.05).values.tolist()
    assert {"D189", "G226", "not significant"} <= set(drawn(plot).words)


@pytest.mark.filterwarnings("error::UserWarning")
def test_labels_stay_text_and_a_dropped_rows_name_draws_no_warning(drawn):
    rows = ["M" + "DS"[k % 2] + row for k, row in enumerate(random_rows(20, 20))]
    result = cl.analyze(fasta([*rows, "MD" + "-" * 20]), methods="mi")
    labels = ["$$\\frac$$", "<b>x</b>"]
    groups = {f"seq{k:02}": labels[k % 2] for k in range(21)}
    assert set(labels) <= set(drawn(plot_projections(cl.sectors(result, n=2), groups)).words)
    assert (
        f"Specificity: {labels[0]} against {labels[1]}" in drawn(plot_specificity(cl.specificity(result, groups))).words
    )
    plot = plot_group_residues(result, groups, 2)
    shares = data_of(plot, "shares")
    assert (shares["group"], shares["letter"], shares["right"]) == (labels, ["D", "S"], [1, 1])
    assert {f"{label} (10)" for label in labels} <= set(drawn(plot).words)
