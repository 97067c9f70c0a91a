"""Each notebook runs cleanly, leaves its pictures, and bears out what its text says."""

import base64
import io
import json
import re
from itertools import pairwise
from pathlib import Path
from statistics import median

import nbformat
import pytest
from nbclient import NotebookClient
from PIL import Image

NOTEBOOKS = sorted((Path(__file__).parents[1] / "notebooks").glob("**/[!.]*.ipynb"))
NOTEBOOKS = [path for path in NOTEBOOKS if ".ipynb_checkpoints" not in path.parts]
SHOWS_A_FIGURE = re.compile(r"(?m)^(Figure|Explorer|Mutations|PairExplorer|Quality|Simulator)\(|^explorer$")


class Run:
    """A notebook whose cells have run, and whose kernel is still there to be asked."""

    def __init__(self, client):
        self.client = client
        self.cells = list(client.nb.cells)
        for index, cell in enumerate(self.cells):
            client.execute_cell(cell, index)
        self.outputs = [output for cell in self.cells for output in cell.get("outputs", [])]
        self.printed = "".join(output.get("text", "") for output in self.outputs)

    def execute(self, code):
        """Run one more cell, and return what it prints."""
        self.client.nb.cells.append(cell := nbformat.v4.new_code_cell(code))
        self.client.execute_cell(cell, len(self.client.nb.cells) - 1)
        return "".join(output.get("text", "") for output in cell.outputs)

    def value(self, expression):
        return json.loads(self.execute(f"import json; print(json.dumps({expression}, default=lambda x: x.tolist()))"))

    def source(self, words):
        """The code of the one cell that has these words."""
        (cell,) = (cell for cell in self.cells if cell.cell_type == "code" and words in cell.source)
        return cell.source

    def stills(self):
        """The HTML that each figure or panel leaves for a reader with no kernel."""
        shown = [cell for cell in self.cells if cell.cell_type == "code" and SHOWS_A_FIGURE.search(cell.source)]
        return ["".join(output.get("data", {}).get("text/html", "") for output in cell.outputs) for cell in shown]


def rises(values):
    return all(first < second for first, second in pairwise(values))


def explore(run):
    assert "1,470 rows × 223 positions" in run.printed
    first, second = run.stills()
    assert "consensus (contact prediction): 111 pairs" in first and "mi3d: 60 pairs" not in first
    assert "mi3d: 60 pairs" in second
    assert "Explorer(result, methods=('mi3d',), n=60" in run.printed
    best = run.value("cl.top_pairs(result, 'mi3d', 1).iloc[0].to_dict()")  # trypsin's disulfide 136–201
    assert [best[name] for name in ("pdb_residue_i", "pdb_residue_j", "contact")] == ["E:136", "E:201", True]
    both = run.value("cl.combinations(result, i, j).sel(symbol_i='C', symbol_j='C').to_pandas().to_dict()")
    assert both["observed"] > 2 * both["expected"]
    assert run.value("cl.position(result, 'D189')")
    assert run.value("[pairs.contact.sum(), (pairs.residue_i + pairs.residue_j == 'CC').sum()]") == [8, 3]
    assert "(mi3d; Clark et al., 2014;" in run.printed and "the top 60 pairs of mi3d." in run.printed
    assert run.value("open('trypsin-map.pdf', 'rb').read(4) == b'%PDF'")
    assert run.value("cl.load('trypsin-example.nc').score.equals(result.score)")


def clark(run):
    assert "294 rows × 138 positions of P08692" in run.printed
    found = run.value("found.T.to_dict('list')")  # against the figures in the authors' toolbox
    assert (found["mi3d"], found["mi4d"]) == ([77, 35, 25, 22], [75, 35, 27, 23])
    assert found["plmdca"] == pytest.approx([82, 32, 24, 22], abs=1)
    assert found["gremlin"] == pytest.approx([79, 36, 29, 24], abs=4)
    transitivity = run.value("ours[['mi', 'mi3d', 'mi4d', 'slpsicov']].values")
    assert transitivity == pytest.approx([0.084, 0.091, 0.102, 0.026], abs=0.001)
    rows_per_column = run.value("[own.row_used.size / own.sizes['i'] for own in families[1:]]")
    assert [round(min(rows_per_column), 1), round(max(rows_per_column), 1)] == [0.4, 2]
    assert run.value("'Overlap' in Explorer.TABS['Compare methods']")
    assert len(run.stills()) == 14
    arsc_captions(run)
    family_captions(run)


def arsc_captions(run):
    assert "(1.0 per position)" in run.printed
    assert run.value("found[1].drop('slpsicov').min() - found[1]['slpsicov']") > 8
    long_range = "cl.precision(cl.top_pairs(seven, name, n, min_separation=24, measure='centroid'))"
    few, many = run.value(f"[[{long_range} for name in methods] for n in (L // 10, L)]")
    assert median(few) == pytest.approx(0.5, abs=0.06) and max(many) < 0.2
    shared = run.value("cl.overlap(seven).to_pandas().plmdca[['mi3d', 'gremlin']].values")
    assert shared == pytest.approx([0.6, 0.75], abs=0.03)
    run.execute("sets = cl.intersections(seven, measure='centroid'); held_by = sets.methods.map(len)")
    touching = run.value("[np.average(sets.precision, weights=sets.pairs * (held_by == k)) for k in (7, 1)]")
    assert touching == pytest.approx([0.75, 0.25], abs=0.05)
    helix = run.value(
        "cl.periodicity(seven).sel(element='helix').mean('algorithm').sel(separation=range(2, 16)).values"
    )
    assert {k for k, score in enumerate(helix, 2) if score > 0.5} == {3, 4, 7}
    steps = run.value("cl.indirect_paths(seven, [L, 3 * L], min_separation=7).isel(quantity=0).values.ravel()")
    assert min(steps) > 11 and max(steps) < 14
    assert set(run.value("ours.nlargest(3).index")) == {"mi", "mi3d", "mi4d"}
    assert run.value("ours.index[(ours - pd.Series(authors)).abs()[ours.index] > 0.01]") == ["hppca"]
    assert run.value("cl.precision(cl.top_pairs(result, 'mi3d', L, measure='centroid'))") < 0.5


def family_captions(run):
    shared = run.value("np.mean([cl.overlap(own).to_pandas().plmdca[['mi3d', 'gremlin']] for own in families], axis=0)")
    assert shared == pytest.approx([0.5, 0.7], abs=0.03)
    curves = "pd.concat([cl.periodicity(own).mean('algorithm').to_pandas() for own in families])"
    assert run.value(f"{curves}.groupby('element').mean().idxmax(axis=1).to_dict()") == {"helix": 4, "strand": 2}
    closed = "sum(cl.transitivity(own, [own.sizes['i']]).squeeze('pairs').to_pandas() for own in families)"
    assert run.value(f"{closed}.nlargest(2).index") == ["mi3d", "mi"]
    verdicts = run.value("claims.verdict.groupby('claim').agg(list).to_dict()")
    assert all(verdict.startswith("holds") for verdict in verdicts["3D MI matches plmDCA and GREMLIN"])
    assert verdicts["MI has higher transitivity"] == ["holds"]
    assert "does not hold" in verdicts["principles overlap by under 65%"]
    assert "does not hold" in verdicts["ZPX helps every method"]


def jeong(run):
    assert run.value("query.sequence[position - 1]") == "C"
    assert run.value("profile.shape") == [9, 400]
    bands = run.value("odds.mean('other').values.reshape(20, 20).mean(axis=1)")
    letters = run.value("query.thinned.values[:, int(query.columns_at(position))]")
    assert max(letters.count(code) for code, odds in enumerate(bands) if odds > 0) <= 2
    assert run.value("[signal.idxmax().item(), query.sequence[186 - 1], signal.median().item() < 0]") == [
        186,
        "C",
        True,
    ]
    assert run.value("max(maxsub.values()) - min(maxsub.values())") < 0.03
    assert "52 identical" in run.stills()[4] and "MaxSub set" in run.stills()[4]  # 22% of the query's 234
    table = run.value("means('all').to_dict('index')")
    assert table["cmpa_ppa"]["superfamily"] / table["ppa"]["superfamily"] == pytest.approx(1.08, abs=0.005)
    assert table["cmpa_ppa"]["all"] < table["ppa_ss"]["all"] < table["cmpa_ppa_ss"]["all"]
    assert max(table, key=lambda mode: table[mode]["all"]) == "fitted"
    verdicts = {
        "cmpa_ppa": ("+0.013", "better"),
        "cmpa": ("-0.034", "worse"),
        "cmpa_ppa, shuffled": ("+0.002", "no clear difference"),
        "cmpa_ppa_ss, shuffled": ("-0.006", "worse"),
    }
    assert {mode: (table[mode]["gain"], table[mode]["verdict"]) for mode in verdicts} == verdicts
    shallow = run.value("means('25').to_dict('index')")
    assert shallow["cmpa_ppa"]["verdict"] == "no clear difference"
    assert float(shallow["cmpa_ppa_ss"]["gain"]) < float(table["cmpa_ppa_ss"]["gain"]) / 2
    run.execute("""bins = table.query("rows == 'all' and identity != 'all' and level != 'all'")""")
    run.execute("bins = bins.pivot_table('maxsub', ['level', 'identity'], 'mode')")
    lead = run.value("(bins.fitted - bins.drop(columns='fitted').max(axis=1)).unstack().values")
    assert all(min(level[:2]) > max(level[2:]) for level in lead)


def mutations(run):
    assert run.value("tolerance.sortby(tolerance).i.values[:2]") == [95, 96]
    assert run.value("effects.effect.sel(predictor='function').mean('i').idxmin().item()") == "P"
    variants = run.value("cl.score_variants(result, ['I41D', 'D27N', 'G121V', 'E120K']).iloc[:, :4].T.values")
    assert [rises(effects) for effects in variants] == 4 * [True]
    spearman = run.value("cl.compare_scan(effects, scan).spearman.to_dict()")
    assert spearman["independent"] < spearman["potts"] < spearman["function"] == max(spearman.values()) < 0.5
    assert "Second change" in run.stills()[1]


def mechanism(run):
    fdr = run.value("pairs.fdr[::11].values")
    assert fdr[0] < 0.01 and sum(rate > 0.05 for rate in fdr) >= 2
    changes = run.value("cl.joint_changes(trypsin, *(cl.position(trypsin, k) for k in (42, 58))).to_dict()")
    assert changes["together"] > 10 * changes["expected"]
    first, second, _ = run.value("[set_of.pdb_residue_i.values[set_of.values] for set_of in found.member]")
    assert {"E:57", "E:102", "E:195"} <= set(first) and {"E:189", "E:216", "E:226"} <= set(second)
    assert run.value("differing.sortby(-differing.score).pdb_residue_i.values[:2]") == ["E:189", "E:226"]
    assert run.value("(differing.fdr < 0.05).mean().values") > 0.5
    ranks = run.value("ranks.to_dict()")
    assert ranks["trypsins"]["189–226"] > 20 * ranks["all"]["189–226"] and ranks["trypsins"]["136–201"] < 10
    assert "3 only in ground, 19 only in switched" in run.stills()[3]
    assert run.value("(cl.compare_structures(kaib).touches_in == '').mean()") == pytest.approx(0.5, abs=0.05)
    assert run.value("support.overall.values") == pytest.approx([0.6] * 5, abs=0.04)


def from_a_sequence(run):
    found = run.value("pd.Series(alignment.descriptions[1:]).value_counts().to_dict()")
    assert list(found) == ["dhfr family"] and found["dhfr family"] > 880
    proteins = run.value("pd.Series(alignment.names[1:]).str.split('/').str[0].value_counts().values")
    assert len(proteins) == 900 and proteins[:3] == [2, 2, 1]
    assert run.value("cl.precision(cl.top_pairs(result, n=79))") > 0.95
    assert rises(run.value("is_right.groupby(confidence).mean().values")) and run.value("is_right.mean()") > 0.85
    assert "The chains covary" in run.printed and "across wrong species" in run.printed
    assert 2 < run.value("between.probability[:5].sum()") < 3
    assert run.value("between.number_i[:20].between(70, 100).mean()") > 0.8


def upload(run):
    assert any("application/vnd.jupyter.widget-view+json" in output.get("data", {}) for output in run.outputs)


def covariation(run):
    assert run.value("[mutual_information(columns.a, columns[name]) for name in 'bc']") == [1, 0]
    assert run.value("result.row_used.size") == 1470
    run.execute("seen = cl.combinations(result, cl.position(result, 'C136'), cl.position(result, 'C201'))")
    with_cysteine = run.value("seen.observed.sel(symbol_i='C').to_series().to_dict()")
    assert with_cysteine["C"] > 0.9 * sum(with_cysteine.values())
    assert run.value("cl.precision(cl.top_pairs(result, n=40))") > 0.75
    assert run.value("cl.partners(result, cl.position(result, 'S195')).pdb_residue_j.iloc[0]") == "E:57"


def corrections(run):
    raw = run.value("{name: planted_ranks(cl.analyze(own, methods=raw), raw) for name, own in families.items()}")
    assert raw.pop("No nuisance") == [1, 2, 3]
    assert all(max(ranks) > 10 for ranks in raw.values())
    inherited, repeated = run.value("[related.raw[0].sel(i=i, j=i + 1).item() for i in (61, 63)]")
    assert inherited == pytest.approx(repeated) and inherited > 0.9
    once, often = run.value("[cl.joint_changes(related, i, i + 1, tree=tree).together for i in (61, 63)]")
    assert once == 1 and often > 15
    repairs = "('Ancestry', weighted), ('Conservation', apc), ('Conservation', zpx), ('Gaps', gap_weighted)"
    repaired = run.value(f"[planted_ranks(cl.analyze(families[name], methods=own), own) for name, own in ({repairs})]")
    assert repaired == 4 * [[1, 2, 3]]
    assert [rises(ranks[::-1]) for ranks in run.value("ranks.T.values")] == 5 * [True]
    assert run.value("precision.values") == pytest.approx([0.29, 0.35, 0.53, 0.73, 0.75], abs=0.011)  # docs/workshop.md


def direct_and_indirect(run):
    assert "top three of: <b>mi, mi3d</b>" in run.stills()[0]
    assert run.value("cl.top_pairs(chain, 'mi', 3)[['i', 'j']].values[2]") == [5, 25]
    precision = run.value("precision.to_dict()")
    assert precision["gremlin"] > 1.5 * precision["mi"]


def depth_and_threshold(run):
    assert rises(run.value("depth"))
    at_each_depth = "[cl.precision(cl.top_pairs(own, name, 80, min_separation=24)) for own in results.values()]"
    curves = run.value(f"{{name: {at_each_depth} for name in methods}}")
    assert all(curves[name][0] < 0.2 < 0.4 < curves[name][-1] for name in ("mi3d", "mfdca"))
    assert all(fitted > max(plain) for fitted, *plain in zip(*curves.values(), strict=True))
    assert run.value("depth[1] < 1 < depth[2]") and max(curves["mi3d"][:2] + curves["mfdca"][:2]) < 0.5
    assert curves["consensus"][0] > 0.7
    best, last = run.value("pairs.loc[[1, 100], ['fdr', 'stability']].values")
    assert best == pytest.approx([0, 1], abs=0.01) and last[0] > 0.5 and 0 < last[1] < 0.7
    contacts = "cl.top_pairs(result, 'consensus', 1000).query('0.6 < probability < 0.8').contact.mean()"
    assert run.value(contacts) == pytest.approx(0.7, abs=0.1)


def your_family(run):
    assert "Nothing is analyzed yet" in run.printed
    run.execute("page.example.click()")
    run.execute("buttons = page.explorer.controls.toggles")
    run.execute("buttons['gremlin'].value = True; buttons['consensus'].value = False")
    code = run.execute(run.source("page.explorer.code()"))
    assert "Explorer(result, methods=('gremlin',))" in code
    run.execute(code)


FACTS = {
    "01_explore": explore,
    "02_clark2014": clark,
    "03_jeong2010": jeong,
    "04_mutations": mutations,
    "05_mechanism": mechanism,
    "06_from_a_sequence": from_a_sequence,
    "upload": upload,
    "1_covariation": covariation,
    "2_corrections": corrections,
    "3_direct_and_indirect": direct_and_indirect,
    "4_depth_and_threshold": depth_and_threshold,
    "5_your_family": your_family,
}


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.name)
def test_a_notebook_bears_out_its_text(path, tmp_path, monkeypatch, request):
    if "clark" in path.name:
        monkeypatch.setenv("COVARLAB_DATA", str(request.getfixturevalue("shared")))
    notebook = nbformat.read(path, 4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    client = NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}})
    with client.setup_kernel():
        run = Run(client)  # an error in a cell is raised here
        assert [output for output in run.outputs if output.get("name") == "stderr"] == []
        for still in run.stills():
            pictures = [Image.open(io.BytesIO(base64.b64decode(data))) for data in re.findall('base64,(.*?)"', still)]
            assert pictures and all(picture.height > 100 for picture in pictures)  # a notice is one line high
        if path.parent.name == "workshop":
            assert run.printed.count("✓") == path.read_text(encoding="utf-8").count("**Exercise") > 0
        FACTS[path.stem](run)
