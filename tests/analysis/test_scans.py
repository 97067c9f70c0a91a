import io

import numpy as np
import pandas as pd
import pytest
from Bio.SeqUtils import seq3
from scipy.stats import spearmanr

import covarlab as cl
from tests.helpers import INPUTS, ROWS

OWN = ROWS[0]
MUTANTS = [(own, i, mutant) for i, own in enumerate(OWN, 1) for mutant in "ADW" if mutant != own]
MEASURED = np.random.default_rng(0).normal(size=len(MUTANTS)).round(4)


@pytest.fixture(scope="module")
def effects(clean):
    return cl.mutations(clean)


def scan(header, row, extra="", shift=0):
    rows = (
        row.format(own=own, i=i + shift, to=to, own3=seq3(own), to3=seq3(to), x=x, comma=str(x).replace(".", ","))
        for (own, i, to), x in zip(MUTANTS, MEASURED, strict=True)
    )
    return io.StringIO("\n".join([header, *rows, extra]))


OTHER_KINDS = (
    f"{OWN[0]}1{OWN[0]},9\n{OWN[1]}2*,9\n{OWN[2]}3W:{OWN[3]}4W,9\nWT,9\n{OWN[4]}5del,9\n{OWN[5]}6P,NA\n{OWN[6]}7P,-inf"
)
TABLES = {
    "one column": ("mutant,score", "{own}{i}{to},{x}"),
    "other kinds of row": ("mutant,score", "{own}{i}{to},{x}", OTHER_KINDS),
    "an unmeasured first row": ("mutant,score\nWT,NA", "{own}{i}{to},{x}"),
    "MaveDB": ("accession,hgvs_nt,hgvs_pro,score,se", "urn:mavedb:1#{i},NA,p.{own3}{i}{to3},{x},0.1", "u,NA,p.=,1,1"),
    "separate columns": ("Position\tWT\tMut\tGrowth", "{i}\t{own}\t{to}\t{x}"),
    "positions with a point": ("position,wildtype,mutant,score", "{i}.0,{own},{to},{x}"),
    "three letters": ("wt_aa,pos,mut_aa,fitness", "{own3},{i},{to3},{x}"),
    "a German spreadsheet": ("Mein Scan;\n;\nVariante;Wachstum", "{own}{i}{to};{comma}", ";"),
    "typed": ("variant  activity", "{own}{i}{to}   {x}"),
    "numbered otherwise": ("mutant,score", "{own}{i}{to},{x}", "", 23),
}


@pytest.mark.parametrize("form", TABLES)
def test_each_form_of_table_gives_scipys_correlation(effects, form):
    compared = cl.compare_scan(effects, scan(*TABLES[form]))
    predicted = [effects.effect.sel(predictor="potts", i=i, mutant=mutant).item() for _, i, mutant in MUTANTS]
    assert compared.loc["potts"].tolist() == pytest.approx([spearmanr(predicted, MEASURED)[0], len(MUTANTS)])
    assert compared.attrs["offset"] == (-23 if form == "numbered otherwise" else 0)


def test_a_table_in_memory_is_the_same_as_its_file(effects):
    table = pd.read_csv(scan(*TABLES["one column"]))
    expected = cl.compare_scan(effects, scan(*TABLES["one column"]))
    for form in (table, table.set_index("mutant"), table.set_index("mutant").score, dict(table.values)):
        pd.testing.assert_frame_equal(cl.compare_scan(effects, form), expected)


def test_a_scan_may_be_numbered_as_the_structure_is(trypsin):
    effects = cl.mutations(trypsin)
    residues = effects.i.to_dataframe().query("residue_i != 'W'")
    residues = residues[residues.pdb_residue_i.str.fullmatch(r"E:\d+")]
    measured = dict(zip(residues.residue_i + residues.pdb_residue_i.str[2:] + "W", residues.index, strict=True))
    matched = cl.match_scan(effects, measured)
    assert matched.attrs["offset"] is None and len(matched) > 190 and (matched.i == matched.measured).all()


@pytest.mark.parametrize("shift", [0, 23])
def test_a_wrong_letter_is_named_with_its_row(effects, shift):
    wrong = f"{'C' if OWN[6] != 'C' else 'D'}{7 + shift}P"
    with pytest.raises(cl.InputError, match=rf"row {len(MUTANTS) + 2} \({wrong}, where the reference has {OWN[6]}\)"):
        cl.compare_scan(effects, scan("mutant,score", "{own}{i}{to},{x}", f"{wrong},1", shift))


def test_what_is_ambiguous_is_asked_for(effects):
    two = "mutant,low,high", "{own}{i}{to},{x},{i}"
    with pytest.raises(cl.InputError, match="column=, from: low, high"):
        cl.compare_scan(effects, scan(*two))
    assert cl.match_scan(effects, scan(*two), column="High").eval("i == measured").all()

    no_letters = "position,mutant,score", "{i},{to},{x}", "", 5
    with pytest.raises(cl.InputError, match="no wild-type letters"):
        cl.compare_scan(effects, scan(*no_letters))
    assert cl.compare_scan(effects, scan(*no_letters), offset=-5).n["potts"] == len(MUTANTS)

    repeated = max(OWN, key=OWN.count)
    with pytest.raises(cl.InputError, match="in several ways"):
        cl.compare_scan(effects, {f"{repeated}500{mutant}": k for k, mutant in enumerate("ADW")})


def test_another_file_is_refused(effects):
    with pytest.raises(cl.InputError, match="no row names a substitution"):
        cl.compare_scan(effects, INPUTS / "clean.fasta")
