import io
import re

import numpy as np
import pytest
from Bio import SeqIO

import covarlab as cl
from covarlab.cli import main
from covarlab.homology.modes import MODES
from covarlab.widgets import PairExplorer
from tests.helpers import INPUTS, REPORTED, ROWS, fasta, random_rows, trace, trace_lines

(QUERY, QUERY_STRUCTURE), (TEMPLATE, TEMPLATE_STRUCTURE) = map(cl.example, ("venom_protease", "collagenase"))


@pytest.fixture(scope="module")
def proteases():
    return cl.read_family(QUERY), cl.read_family(TEMPLATE)


@pytest.mark.parametrize("mode", [None, *MODES])
def test_the_catalytic_triads_are_aligned(mode, proteases):
    pair = cl.align(*proteases, mode=mode)
    found = set(zip(pair.query_position.values, pair.template_position.values, strict=True))
    for in_query, in_template in (("AAHC", "AAHC"), ("DKDI", "LNDV"), ("FDSG", "GDSG")):
        assert (proteases[0].sequence.index(in_query) + 3, proteases[1].sequence.index(in_template) + 3) in found
    assert cl.maxsub(pair, QUERY_STRUCTURE, TEMPLATE_STRUCTURE) > 0.55
    assert ((pair.confidence > 0) & (pair.confidence < 1)).all()


@pytest.mark.parametrize("mode", [None, *MODES])
def test_a_single_sequence_aligns_by_its_profile(mode):
    pair = cl.align(fasta([ROWS[0][4:]]), INPUTS / "clean.fasta", mode=mode)
    assert pair.sizes["pair"] > 20 and (pair.template_position - pair.query_position == 4).all()
    assert cl.align(fasta(["W"]), fasta(["W"]), mode=mode).sizes["pair"] <= 1


def test_a_long_close_pair_does_not_overflow():
    sequence = random_rows(1, 900)[0]
    pair = cl.align(fasta([sequence]), fasta([sequence[300:]]))
    assert pair.sizes["pair"] == 600 and (pair.query_position - pair.template_position == 300).all()


def test_secondary_structure_as_given():
    states = "EEEEECCCCC" * 3
    ss2 = "# PSIPRED VFORMAT\n\n" + "".join(f"{k + 1:4} {ROWS[0][k]} {states[k]}  0.1 0.1 0.8\n" for k in range(30))
    horiz = "".join(f"Conf: 999\nPred: {states[k : k + 15]}\n  AA: {ROWS[0][k : k + 15]}\n\n" for k in (0, 15))
    for text in (ss2, horiz):
        assert "".join(cl.read_family(fasta(ROWS), io.StringIO(text)).secondary_structure.values) == states
    assert "".join(cl.read_family(INPUTS / "hhsuite.a3m").secondary_structure.values) == f"C{'H' * 28}C"
    with pytest.raises(ValueError, match="not a PSIPRED prediction"):
        cl.read_family(fasta(ROWS[1:]), io.StringIO(ss2))


def test_predicted_secondary_structure_agrees_with_a_structure():
    result = cl.analyze(*cl.example("rhomboid"), methods="mi")
    predicted = cl.read_family(cl.example("rhomboid")[0]).secondary_structure.values
    assert np.mean(predicted == result.secondary_structure_i.values) > 0.7


def test_align_from_a_shell(proteases, tmp_path, capsys):
    pair = cl.align(*proteases)
    for name, form in (("a.fasta", "fasta"), ("a.pir", "pir")):
        options = ["-o", tmp_path / name, "--model", TEMPLATE_STRUCTURE, tmp_path / "m.pdb"]
        assert (
            main(
                list(
                    map(str, ["align", QUERY, TEMPLATE, *options, "--structures", QUERY_STRUCTURE, TEMPLATE_STRUCTURE])
                )
            )
            == 0
        )
        rows = np.array([list(record.seq) for record in SeqIO.parse(tmp_path / name, form)])
        assert ["".join(row).replace("-", "") for row in rows] == [family.sequence for family in proteases]
        np.testing.assert_array_equal(
            np.cumsum(rows != "-", 1)[:, (rows != "-").all(0)], [pair.query_position, pair.template_position]
        )
    assert "MaxSub 0." in capsys.readouterr().out
    model, template = (cl.read_structure(path).chains[0] for path in (tmp_path / "m.pdb", TEMPLATE_STRUCTURE))
    assert model.sequence == "".join(pair.query_residue.values)
    np.testing.assert_allclose(model.trace, template.trace[pair.template_position - 1])
    cl.save(pair, tmp_path / "a.nc")
    assert cl.load(tmp_path / "a.nc").identical(pair)


def pir_entries(pair, structure=None):
    """The code, second line and row of the query, and of the template."""
    entries = re.findall(r">P1;(.*)\n(.*)\n([^*]*)\*", cl.format_pair(pair, "pir", structure))
    return [(code, description, row.replace("\n", "")) for code, description, row in entries]


@pytest.fixture(scope="module")
def itself():
    return cl.align(INPUTS / "clean.fasta", INPUTS / "clean.fasta", mode="ppa")


def test_without_a_structure_a_pir_file_claims_none(itself):
    assert pir_entries(itself) == [
        ("seq00", "sequence:seq00::::::::", ROWS[0]),
        ("seq00_template", "sequence:seq00_template::::::::", ROWS[0]),
    ]


def named(text, name="t.pdb"):
    file = io.StringIO(text)
    file.name = name
    return file


@pytest.mark.parametrize(
    ("lines", "span", "query", "template"),
    [
        (trace_lines(ROWS[0], "C", first=101), "101:C:130:C", ROWS[0], ROWS[0]),
        (trace_lines(ROWS[0], " "), "1::30:", ROWS[0], ROWS[0]),
        (trace_lines(ROWS[0], missing=(0, 10, 11)), "2:A:30:A", ROWS[0], "-KTAYCAKQR--SFVDEHFNRGLEWRPGLV"),
        (trace_lines(f"GS{ROWS[0]}", first=-1), "-1:A:30:A", f"--{ROWS[0]}", f"GS{ROWS[0]}"),
        (trace_lines("G" * 20) + trace_lines(ROWS[0], "B", y=30), "1:B:30:B", ROWS[0], ROWS[0]),
        (trace_lines(ROWS[0].replace("S", "A")), "1:A:30:A", ROWS[0], ROWS[0].replace("S", "A")),
        (re.sub("ATOM  (.*)MET", r"HETATM\1MSE", trace_lines(ROWS[0])), "1:A:30:A", ROWS[0], ROWS[0]),
        (re.sub("ATOM  (.*)SER", r"HETATM\1SEP", trace_lines(ROWS[0])), "1:A:30:A", ROWS[0], ROWS[0].replace("S", "-")),
    ],
    ids=["renumbered", "unnamed", "missing", "tag", "second chain", "mutant", "MSE", "other HETATM"],
)
def test_a_pir_template_holds_what_modeller_reads_from_its_file(itself, lines, span, query, template):
    found_query, found_template = pir_entries(itself, named(lines))
    assert (found_query[2], *found_template[1:]) == (query, f"structureX:t.pdb:{span}::::", template)


def test_a_pir_template_breaks_between_the_pieces_of_a_cleaved_chain(itself):
    (*_, query), (_, description, template) = pir_entries(itself, REPORTED / "cleaved_chain.pdb")
    assert description == "structureX:cleaved_chain.pdb:1:B:30:C::::"
    assert template.count("/") == 1 and template.replace("/", "-") == query and query.replace("-", "") == ROWS[0]


def test_a_pir_template_needs_a_name_that_the_format_can_hold(itself):
    for file in (trace(ROWS[0]), named(trace_lines(ROWS[0]), "a:b.pdb")):
        with pytest.raises(ValueError, match="plain name"):
            cl.format_pair(itself, "pir", file)


def test_tuning_improves_on_a_poor_start(proteases):
    poor, structures = cl.Scoring(1, 0, 0, 60, 2, 0), (QUERY_STRUCTURE, TEMPLATE_STRUCTURE)
    tuned = cl.tune([(*proteases, *structures)], poor, steps=60)
    before, after = (cl.maxsub(cl.align(*proteases, mode=scoring), *structures) for scoring in (poor, tuned))
    assert after > before + 0.1


def test_the_fitted_aligner_beats_hhalign_on_folds_that_it_never_saw(shared):
    from benchmarks.families import homolog_pairs, index, structure_file
    from benchmarks.folds import held_out

    every, columns = homolog_pairs(), index("homologs")["columns"]
    size = every["query"].map(columns) + every["template"].map(columns)
    pairs = every.loc[size.nsmallest(112).index.sort_values()[::4]]  # of the shorter half, which are quick to align
    names = pairs[["query", "template"]].to_numpy()
    found = [cl.maxsub(cl.align(held_out(a), held_out(b)), structure_file(a), structure_file(b)) for a, b in names]
    assert np.mean(found) > 1.1 * pairs.hhalign_maxsub.mean()


def test_the_panels_sliders_realign(proteases):
    panel = PairExplorer(*proteases, QUERY_STRUCTURE, TEMPLATE_STRUCTURE, mode="ppa")
    assert panel.maxsub == cl.maxsub(cl.align(*proteases, mode="ppa"), QUERY_STRUCTURE, TEMPLATE_STRUCTURE) > 0.55
    assert 20 <= len(panel.viewer.scene["balls"]) <= 40
    panel.sliders["w_mut"].value = 0
    panel.sliders["base"].value = -1
    assert "0 pairs aligned" in panel.status.value and panel.maxsub == 0
    panel.mode.value = None
    np.testing.assert_array_equal(panel.pair.query_position, cl.align(*proteases).query_position)


def test_a_family_aligns_to_itself(proteases):
    pair = cl.align(proteases[0], proteases[0])
    assert pair.query_position.values.tolist() == pair.template_position.values.tolist() == list(range(1, 235))


def test_whatever_takes_an_aligned_pair_refuses_another_dataset(itself, tmp_path):
    result = cl.analyze(fasta(ROWS), methods="mi")
    calls = [
        (cl.format_pair,),
        (cl.write_pair, tmp_path / "a.pir"),
        (cl.maxsub, QUERY_STRUCTURE, TEMPLATE_STRUCTURE),
        (cl.write_model, TEMPLATE_STRUCTURE, tmp_path / "a.pdb"),
    ]
    for function, *others in calls:
        with pytest.raises(cl.InputError, match=r"needs what align\(\) returned, but was given what analyze\(\)"):
            function(result, *others)
    with pytest.raises(cl.InputError, match=r"was given what align\(\) returned"):
        cl.summary(itself)


def test_a_model_keeps_the_querys_numbers_and_confidences(itself, tmp_path):
    cl.write_model(itself, named(trace_lines(ROWS[0], first=101, missing=(0, 10))), tmp_path / "m.pdb")
    model = cl.read_structure(tmp_path / "m.pdb").chains[0]
    assert model.numbers.tolist() == [*range(2, 11), *range(12, 31)]
    np.testing.assert_allclose(model.b_factors, 100 * itself.confidence[model.numbers - 1], atol=0.006)


def test_a_position_without_a_column_is_refused(proteases):
    with pytest.raises(cl.InputError, match=r"no column for position 235\. Give one from 1 to 234"):
        proteases[0].log_odds(235)
