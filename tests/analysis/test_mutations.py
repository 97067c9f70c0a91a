from itertools import product

import numpy as np
import pandas as pd
import pytest

import covarlab as cl
from benchmarks import scans
from benchmarks.families import index
from covarlab.analysis import evidence
from covarlab.analysis.mutations import effects_of
from covarlab.cli import main
from covarlab.widgets import Mutations, plots, save_figure
from tests.helpers import AMINO_ACIDS, FIXTURES, INPUTS, ROWS, fasta, random_rows

OWN = ROWS[0]


@pytest.fixture(scope="module")
def result():
    return cl.analyze(INPUTS / "clean.fasta", INPUTS / "clean.pdb", methods="gremlin")


@pytest.fixture(scope="module")
def effects(result):
    return cl.mutations(result)


@pytest.fixture(scope="module")
def gain(result):
    """What some substitutions add to the reference's score, summed term by term."""
    model = cl.potts_model(result)
    fields, couplings = model.fields.values.astype(float), model.couplings.array.values.astype(float)

    def score(row):
        codes = list(enumerate(model.letters.index(letter) for letter in row))
        pairs = sum(couplings[i, a, j, b] for (i, a), (j, b) in product(codes, codes) if i < j)
        return sum(fields[i, a] for i, a in codes) + pairs

    return lambda changes: score([changes.get(i, own) for i, own in enumerate(OWN, 1)]) - score(OWN)


def named(changes):
    return ",".join(f"{OWN[i - 1]}{i}{mutant}" for i, mutant in changes.items())


def other(i, step=1):
    return AMINO_ACIDS[(AMINO_ACIDS.index(OWN[i - 1]) + step) % 20]


def test_the_references_own_residue_has_no_effect(effects):
    assert effects.effect.dims == ("predictor", "i", "mutant")
    assert effects.predictor.values.tolist() == ["function", "stability", "potts", "independent"]
    assert (effects.effect.sel(mutant=effects.residue_i) == 0).all()
    assert (effects.tolerance.mean("i") < 0).all()


def test_potts_is_the_direct_sum(effects, gain):
    for i, mutant in product((1, 12, 30), "ADW"):
        assert effects.effect.sel(predictor="potts", i=i, mutant=mutant) == pytest.approx(gain({i: mutant}), abs=1e-3)


def test_several_substitutions_count_their_couplings(result, gain):
    changes = {i: other(i) for i in (3, 11, 25)}
    scores = cl.score_variants(result, [named(changes)]).iloc[0]
    alone = sum(gain({i: mutant}) for i, mutant in changes.items())
    assert abs(gain(changes) - alone) > 0.003
    assert [scores.potts, scores.epistasis] == pytest.approx([gain(changes), gain(changes) - alone], abs=1e-3)


def test_the_best_partner_is_the_one_that_eases_most(result, gain):
    first = {11: other(11)}
    best = cl.compensation(result, named(first)).reset_index().iloc[0]
    seconds = [{j: mutant} for j in range(1, 31) for mutant in AMINO_ACIDS if j != 11]
    eased = [gain(first | second) - gain(first) - gain(second) for second in seconds]
    assert {best.j: best.mutant} == seconds[np.argmax(eased)]
    assert [best.epistasis, best.together] == pytest.approx([max(eased), gain(first | {best.j: best.mutant})], abs=1e-3)


def test_a_saved_or_cut_result_needs_no_fit(result, effects, tmp_path, monkeypatch):
    monkeypatch.setattr(evidence, "fitted_model", None)
    cl.save(result, tmp_path / "a.nc")
    loaded = cl.load(tmp_path / "a.nc")
    assert cl.mutations(loaded).effect.equals(effects.effect)
    cut = cl.mutations(loaded.sel(i=slice(5, 20), j=slice(5, 20))).effect
    assert cut.sel(predictor="potts").equals(effects.effect.sel(predictor="potts", i=slice(5, 20)))


def test_a_result_without_gremlin_gives_the_same(clean, effects):
    np.testing.assert_allclose(cl.mutations(clean).effect, effects.effect, atol=1e-3)


@pytest.mark.parametrize("name", ["format1.nc", "format1_cut_complex.nc"])
def test_a_released_result_has_effects(name):
    assert cl.mutations(cl.load(FIXTURES / name)).tolerance.mean() < 0


def test_a_nearly_empty_column_has_no_prediction():
    rows = [OWN, *(row[:9] + "-" + row[10:] for row in ROWS[1:])]
    result = cl.analyze(fasta(rows), methods="gremlin")
    effect = cl.mutations(result).effect
    assert effect.sel(i=10).isnull().all() and effect.drop_sel(i=10).notnull().all()
    assert cl.score_variants(result, [named({10: other(10), 3: other(3)})]).isna().all(axis=None)


def test_rna_gets_the_plain_predictors():
    rows = random_rows(80, 24, letters="ACGU")
    rows = [row[:5] + ("G" if k % 10 else "A") + row[6:] for k, row in enumerate(rows, 1)]
    result = cl.analyze(cl.Alignment.from_rows(rows), methods="gremlin")
    effect = cl.mutations(result).effect
    assert effect.predictor.values.tolist() == ["potts", "independent"]
    assert (effect.sel(i=6, mutant="C") < effect.sel(i=6, mutant="A")).all()
    assert cl.score_variants(result, "G6T").values.tolist() == cl.score_variants(result, "G6U").values.tolist()


def test_a_variant_counts_in_the_reference_unless_it_names_a_chain(trypsin):
    i = cl.position(trypsin, "S195")
    scores = cl.score_variants(trypsin, ["E:S195A", f"S{i}A", f"p.Ser{i}Ala", f"s{i}a"])
    assert (scores == scores.iloc[0]).all(axis=None) and scores.function.iloc[0] < -0.6
    with pytest.raises(cl.InputError, match="For the structure's numbering, write E:S195A"):
        cl.score_variants(trypsin, "S195A")


@pytest.mark.parametrize(
    ("variant", "message"),
    [
        (f"{other(3)}3A", f"the reference has {OWN[2]} there"),
        ("A99C", "runs from 1 to 30"),
        (f"{OWN[2]}3*", "Only substitutions"),
        (f"{OWN[2]}3A,{OWN[2]}3C", "one position twice"),
        ("3del", "Can't read"),
    ],
)
def test_a_wrong_variant_is_refused(result, variant, message):
    with pytest.raises(cl.InputError, match=message):
        cl.score_variants(result, variant)


@pytest.mark.parametrize(("measures", "gain"), [("stability", 0.15), ("function", 0.02)])
def test_the_fitted_predictors_beat_potts_on_scans_that_they_never_saw(shared, measures, gain):
    chosen = index("scans").query("measures == @measures")
    if measures == "function":
        chosen = chosen[chosen.index.str.startswith("DYR")]
    gains = []
    for name, cluster in chosen["cluster"][::8].items():
        alignment = cl.read_alignment(shared / "scans" / f"{name}.aln.gz").subsample(300)
        result = cl.analyze(alignment, shared / "scans" / f"{name}.pdb.gz", methods="gremlin")
        spearman = cl.compare_scan(effects_of(result, scans.groups()[cluster]), scans.table(name)).spearman
        gains.append(spearman[measures] - spearman["potts"])
    assert np.mean(gains) > gain


def test_the_table_and_the_heat_map_are_written(effects, tmp_path):
    cl.write_mutations(effects, tmp_path / "a.csv")
    table = pd.read_csv(tmp_path / "a.csv", index_col="variant")
    assert len(table) == 30 * 19
    expected = effects.effect.sel(i=7, mutant=other(7)).to_series()
    assert table.loc[named({7: other(7)}), expected.index].tolist() == pytest.approx(expected.tolist(), rel=1e-3)
    for name, start in (("a.svg", b"<svg"), ("a.pdf", b"%PDF")):
        save_figure(plots.plot_mutations(effects), tmp_path / name)
        assert start in (tmp_path / name).read_bytes()[:500]
    cl.save(effects, tmp_path / "a.nc")
    assert cl.load(tmp_path / "a.nc").effect.equals(effects.effect)


def test_the_command_prints_variants_and_a_scans_figures(result, effects, tmp_path, capsys):
    scan = {
        named({i: other(i)}): effects.effect.sel(predictor="potts", i=i, mutant=other(i)).item() for i in range(1, 31)
    }
    pd.Series(scan, name="score").rename_axis("mutant").to_csv(tmp_path / "scan.csv")
    cl.save(result, tmp_path / "a.nc")
    options = ["--scan", tmp_path / "scan.csv", "--variants", "A:" + named({4: other(4)}), "-o", tmp_path / "a.csv"]
    main(["mutations", *map(str, [tmp_path / "a.nc", *options])])
    lines = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert ["potts", "1.000", "30"] in lines
    assert float(lines[2][3]) == pytest.approx(scan[named({4: other(4)})], abs=1e-3)
    assert len(pd.read_csv(tmp_path / "a.csv")) == 30 * 19


def test_the_panel_says_what_is_wrong_with_a_scan_and_keeps_its_map(result):
    panel = Mutations(result, scan={named({i: other(i)}): i for i in range(1, 31)})
    assert "over 30 substitutions" in panel.scatter.model.title.text
    panel.offset.value = "3"
    assert "not the reference" in panel.message.value and panel.heat_map.model and not panel.scatter.model
    panel.offset.value = ""
    assert panel.scatter.model and not panel.message.value
