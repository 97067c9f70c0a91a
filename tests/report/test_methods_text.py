"""The paragraph says what was done, and the references are those that it cites."""

import io
import math
import re
from dataclasses import dataclass
from pathlib import Path

import pytest

import covarlab as cl
from covarlab.cli import main
from covarlab.methods import METHODS, defaults
from covarlab.msa import selection
from covarlab.report.scores import DESCRIPTIONS
from covarlab.result.layout import selection_of
from covarlab.widgets import Export, View
from tests.helpers import FIXTURES, INPUTS, REPORTED, ROWS, fasta, trace

CORRECTIONS = {"dunn2008", "little2009", "gloor2010"}


def keys(*found):
    return set(re.findall(r"(?m)^@article\{(\w+),", cl.citations(*found)))


def says(text, *facts):
    assert [fact for fact in facts if fact not in text] == []
    assert "\n" not in text and "None" not in text


@pytest.mark.parametrize(
    "method, papers",
    [
        (cl.MI(apc=False, zpx=False), set()),
        ("mi", CORRECTIONS),
        ("mi3d", {"clark2014", *CORRECTIONS}),
        ("mi4d", {"clark2014", *CORRECTIONS}),
        ("slpsicov", {"clark2014", "jones2012", *CORRECTIONS}),
        ("psicov", {"jones2012", "dunn2008"}),
        ("gremlin", {"kamisetty2013", "dunn2008"}),
        ("plmdca", {"ekeberg2013", "dunn2008"}),
        ("hppca", {"cocco2013", "dunn2008"}),
        ("consensus", {"morcos2011", *CORRECTIONS}),
    ],
)
def test_just_the_methods_that_were_used_are_cited(method, papers):
    assert keys(cl.analyze(fasta(ROWS), methods=method)) == papers


def test_every_method_has_words_and_every_reference_is_whole_and_cited_somewhere():
    assert set(DESCRIPTIONS) == set(METHODS)
    source = "".join(path.read_text(encoding="utf-8") for path in Path(cl.report.__file__).parent.glob("*.py"))
    for entry in (cl.data.FOLDER / "references/papers.bib").read_text(encoding="ascii").split("\n\n"):
        key, year = re.match(r"@article\{([a-z]+(\d{4})),", entry).groups()
        assert entry.count("{") == entry.count("}") and f"year = {{{year}}}" in entry and "doi = {10." in entry
        assert re.search(f"[\"']{key}[\"']", source)


def test_the_filters_the_settings_and_the_contacts_are_those_that_were_used():
    rows = [*ROWS, ROWS[1], "-" * 20 + ROWS[2][20:]]
    filters = {"max_redundancy": 0.95, "min_coverage": 0.6}
    methods = [cl.Gremlin(coupling_penalty=1.5, identity=None, label="stiff"), cl.MI(identity=0.62, gap_power=2)]
    result = cl.analyze(fasta(rows), INPUTS / "missing_loop.pdb", methods=methods, filters=filters, positions=(3, 28))
    says(
        cl.methods_text(result, cutoff=4.5, measure="closest", min_separation=12),
        f"covarlab {cl.__version__}",
        "held 42 protein sequences",
        "the reference, seq00, from 3 to 28",
        "under 60% of the positions were removed (n = 1)",
        "over 95% identity to one already kept were removed (n = 1)",
        f"40 sequences ({result.attrs['effective_rows']:.0f} effective, at 80% identity) and 26 positions",
        "(stiff; Kamisetty et al., 2013; no sequence weights, field penalty 0.01, coupling penalty 1.5 × (L − 1)",
        "(mi; sequences weighted at 62% identity)",
        "Gloor et al., 2010) for mi;",
        "to the power 2 for mi.",
        "at least 12 positions apart",
        "missing_loop.pdb (chain A, 22 positions)",
        "any of their heavy atoms lay less than 4.5 Å apart.",
    )
    cut = result.sel(algorithm=["mi"], i=slice(5, 20), j=slice(5, 20))
    says(cl.methods_text(cut), "Only 16 positions, between 5 and 20", "at least 6 positions", "Cβ atoms", "than 8 Å")
    assert "stiff" not in cl.methods_text(cut) and keys(cut) == CORRECTIONS


def test_thinning_and_approximations_are_told_only_where_they_happened(monkeypatch):
    alignment = cl.read_alignment(cl.example("rhomboid")[0]).subsample(400)
    assert "To save time" not in cl.methods_text(cl.analyze(alignment, positions=(1, 60)))
    monkeypatch.setattr(selection, "_MOST_THINNED", 300)
    monkeypatch.setattr(defaults, "_PATIENCE", 0)
    text = cl.methods_text(cl.analyze(alignment, positions=(1, 60)))
    says(text, "sequences were thinned to 300", "To save time, gremlin was stopped within 1%", "tolerance 0.01")
    assert "structure" not in text.replace("known structures", "") and "Å" not in text


def test_a_saved_result_tells_its_own_version_and_the_view_that_it_was_saved_on(clean, tmp_path, capsys):
    for name in ("format1.nc", "format1_cut_complex.nc", "format1_pair.nc"):
        old = cl.load(FIXTURES / name)
        assert "covarlab 0.1.0." in cl.methods_text(old) and "version 0.1.0}" in cl.citations(old)
    cl.save(View(clean, cutoff=10, measure="centroid", min_separation=3).kept_in_result(), tmp_path / "a.nc")
    assert main(["cite", str(tmp_path / "a.nc")]) == 0
    text, entries = capsys.readouterr().out.split("\n\n", 1)
    says(text, "at least 3 positions", "centroids of their heavy atoms lay less than 10 Å")
    assert entries == cl.citations(clean)


def test_the_threshold_and_the_positions_left_out_are_counted(clean):
    assert "reported" not in cl.methods_text(clean) and "gaps" not in cl.methods_text(clean)
    says(cl.methods_text(clean, n=12), "the top 12 pairs of each method.")
    count = (cl.top_pairs(clean, "mi", 999).score >= 2).sum()
    for controls, words in (
        ({"n": 9, "methods": ["mi", "mi3d"]}, "the top 9 pairs of mi and mi3d."),
        ({"min_score": 2, "methods": "mi"}, f"the {count} of mi with a score of at least 2."),
        ({"n": 9, "agreement": 2}, "among the top 9 pairs of at least 2 methods."),
        ({"n": 9, "held_by": "mi", "exclusive": True}, "among the top 9 pairs of mi, and of no other method."),
    ):
        says(cl.methods_text(View(clean, **controls).kept_in_result()), words)
    gappy = cl.analyze(fasta(["WW" + ROWS[0], *("--" + row for row in ROWS[1:])]), methods="mi")
    says(cl.methods_text(gappy), "over 90% gaps (n = 2) were left out", "No sequence covered under 50%")


def test_a_search_and_an_added_reference_are_told():
    family = cl.read_alignment(cl.example("trypsin")[0])
    proteins = io.StringIO("".join(f">p{k}\n{family.sequence(k)[0]}\n" for k in range(1, 21)))
    proteins.name = "proteins.fasta"
    found = cl.analyze(cl.search(family.sequence(0)[0], proteins, iterations=1, evalue=1e-5), methods="mi")
    says(cl.methods_text(found), "in proteins.fasta (20 sequences) by 1 round of", "E-value of 1e-05.")
    assert keys(found) == {"eddy2011", "larralde2023", *CORRECTIONS} and "added" not in cl.methods_text(found)
    added = cl.analyze(family[1:21], reference=family.sequence(0)[0], methods="mi")
    says(cl.methods_text(added), "held 20 protein sequences", "which was added to it", "In all, 21 sequences")
    assert keys(added) == keys(found)


def test_a_complex_tells_its_pairing_and_each_regions_rows():
    first, second, _ = cl.example_partners()
    paired = cl.pair_alignments(cl.read_alignment(first)[:40], cl.read_alignment(second)[:900])
    result = cl.analyze(paired, methods="mi")
    counts = cl.settings(result)["pairing"]
    text = cl.methods_text(result, min_separation=math.inf)
    says(
        text, f"into {counts['paired']} pairs", "2 chains (A and B)", "chain A from 40; chain B from 900", "Only pairs"
    )
    assert "bitbol2018" in keys(result)


def test_other_programs_own_methods_rna_and_several_structures(clean):
    @dataclass(frozen=True, kw_only=True)
    class Mine(cl.MI3D):
        name = "mine"

    mine = cl.analyze(fasta(ROWS), methods=Mine(zpx=False))
    assert "a custom method, Mine (mine;" in cl.methods_text(mine) and keys(mine) == {"dunn2008"}
    theirs = cl.add_scores(clean, REPORTED / "conkit_rr.rr", name="theirs").sel(algorithm=["theirs"])
    assert "“theirs” came from another program, in conkit_rr.rr" in cl.methods_text(theirs) and keys(theirs) == set()
    rna = cl.analyze(REPORTED / "rna.fasta", REPORTED / "rna_plain.pdb", methods="mi")
    says(cl.methods_text(rna), "nucleotide sequences", "at least 4 positions", "any of their heavy atoms")
    two = cl.with_structures(clean, {"a": INPUTS / "missing_loop.pdb", "b": trace(ROWS[0], "Q")})
    says(cl.methods_text(two), "onto missing_loop.pdb (chain A, 26 positions).", "also mapped onto", "(chain Q, 30")


def test_further_analyses_bring_their_own_papers(clean):
    assert keys(clean, cl.sectors(clean, 2)) - keys(clean) == {"rivoire2016"}
    assert keys(clean, cl.significance(clean, shuffles=2)) - keys(clean) == {"felsenstein1981", "benjamini1995"}
    shuffled = cl.significance(clean, "mi", null="shuffle", shuffles=3)
    says(cl.methods_text(clean, shuffled), "The mi scores were tested against 3 alignments", "ignores ancestry")
    groups = cl.specificity(clean, {f"seq{k:02}": "ab"[k < 15] for k in range(40)})
    says(cl.methods_text(clean, groups, cl.mutations(clean)), "a (n = 25) and b (n = 15)", "and the structure)")
    with pytest.raises(cl.InputError, match="significance, sectors, specificity and mutations"):
        cl.methods_text(clean, cl.top_pairs(clean))
    with pytest.raises(cl.InputError, match=r"needs what analyze\(\) returned, but was given what specificity"):
        cl.citations(groups)


def test_an_aligned_pair_cites_the_paper_only_in_its_modes():
    mode = cl.Scoring(w_mut=1, w_cor=0.5, w_sec=0, gap_open=10, gap_extend=0.3, base=0.2)
    pair = cl.align(fasta(ROWS), fasta(ROWS[5:]), mode=mode)
    says(cl.methods_text(pair), cl.__version__, "correlated-mutation profiles (weight 0.5), with", "10 to open")
    assert (keys(pair), keys(cl.align(fasta(ROWS), fasta(ROWS[5:])))) == ({"jeong2010"}, set())


def test_the_export_tab_follows_the_view_and_keeps_names_as_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    panel = Export(cl.analyze(fasta(ROWS), INPUTS / "clean.pdb", methods=cl.MI(label="<b>x")))
    assert "less than 8 Å" in panel.paragraph.value and "&lt;b&gt;x" in panel.paragraph.value
    panel.view.update(cutoff=6.5, structure_colour="sectors")
    for kind in ("-methods.txt", ".bib"):
        panel.kind.value = kind
        panel.button.click()
    for text in (panel.paragraph.value, (tmp_path / "covariation-methods.txt").read_text(encoding="utf-8")):
        assert "less than 6.5 Å" in text and "Rivoire et al., 2016" in text
    assert "@article{rivoire2016," in (tmp_path / "covariation.bib").read_text()


def test_the_export_tab_tells_of_the_figures_that_it_wrote_and_can_leave_out_methods(clean, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    panel = Export(clean, methods="mi")
    assert "Clark" in panel.paragraph.value and "substitutions" not in panel.paragraph.value
    panel.kind.value, panel.plot.value, panel.only_shown.value = "figure", "mutations", True
    panel.button.click()
    assert "Clark" not in panel.paragraph.value and "effects of substitutions" in panel.paragraph.value


def test_a_step_of_the_slider_does_not_read_the_alignment_again(clean):
    assert selection_of(View(clean, n=3).kept_in_result()) is selection_of(clean)


def test_the_citation_file_names_this_version():
    assert f"\nversion: {cl.__version__}\n" in (Path(__file__).parents[2] / "CITATION.cff").read_text()
