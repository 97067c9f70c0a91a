"""Species from the titles that databases write."""

import io

import pytest

import covarlab as cl
from covarlab.errors import InputError
from covarlab.msa.species import Keys, shared_species, species_keys, species_of
from covarlab.msa.titles import split_title

COLI = "Escherichia coli"


def family(*titles):
    return cl.read_alignment(io.StringIO("".join(f">{title}\nMKTAYW\n" for title in ("query", *titles))))


@pytest.mark.parametrize(
    ("title", "keys"),
    [
        ("sp|P02916|MALF_ECOLI MalF OS=Escherichia coli (strain K12) OX=83333 GN=malF", ("83333", COLI, "ECOLI")),
        ("tr|A3SA23|A3SA23_9RHOB Receptor OS=Sulfitobacter sp. EE-36 PE=3", ("", "Sulfitobacter sp. ee-36", "")),
        ("sp|P1|SODC_HUMAN Dismutase [Cu-Zn] OS=Homo sapiens OX=9606", ("9606", "Homo sapiens", "HUMAN")),
        ("tr|A1|A1_9BACT Permease OS=uncultured bacterium OX=77133", ()),
        ("tr|A1|A1_9ZZZZ Permease OS=marine sediment metagenome OX=412755", ()),
        ("UniRef90_A1 Xylanase n=1 Tax=Escherichia coli TaxID=562 RepID=A1_9ENTR", ("562", COLI, "")),
        ("UniRef90_A0PM49 MftC n=15 Tax=Mycobacterium TaxID=1763 RepID=MFTC_MYCUA", ("", "", "MYCUA")),
        ("UniRef90_A1/1-77 [subseq from] X n=1 Tax=Clostridia bacterium TaxID=2044939 RepID=A1_UNCCL", ()),
        ("UniRef50_A1 X n=9 Tax=cellular organisms TaxID=131567 RepID=UPI0001", ()),
        ("UniRef50_A1 X n=9 Tax=Bacillus cereus group TaxID=86661 RepID=UPI0001", ()),
        ("NP_415609.1 3-oxoacyl-[acyl carrier protein] synthase [Escherichia coli str. K-12]", ("", COLI, "")),
        ("WP_1.1 tail protein [[Clostridium] scindens]", ("", "Clostridium scindens", "")),
        ("WP_1.1 permease [Candidatus Pelagibacter ubique]", ("", "Pelagibacter ubique", "")),
        ("WP_1.1 permease [Escherichia coli]\x01WP_2.1 permease [Shigella sonnei]", ("", COLI, "")),
        ("NP_1.1 capsid [Escherichia phage T4]", ("", "Escherichia phage t4", "")),
        ("NP_1.1 malG [organism=Escherichia coli] [GeneID=948530]", ("", COLI, "")),
        ("WP_1.1 MULTISPECIES: regulator [Mycobacterium avium complex (MAC)]", ()),
        ("WP_1.1 permease [Bacillus sp.]", ()),
        ("MALF_ECOLI/20-150", ("", "", "ECOLI")),
        ("1ABC_A dismutase [Cu-Zn]", ()),
        ("G25119 OX=766148", ("766148", "", "")),
    ],
)
def test_keys_of_a_title(title, keys):
    assert species_keys(*split_title(title)) == Keys(*keys)


def test_stockholm_tags_name_the_species():
    text = "# STOCKHOLM 1.0\n#=GS b/1-6 OS Homo sapiens (Human)\n#=GS b/1-6 AC P1\na MKTAYW\nb/1-6 MKTAYF\n//\n"
    assert species_of(cl.read_alignment(io.StringIO(text))) == ["", "Homo sapiens"]


@pytest.mark.parametrize(
    ("title", "label"),
    [("b n=1 Tax=Escherichia coli TaxID=562", "562"), ("b kinase [Escherichia coli]", COLI), ("B_ECOLX/1-6", "ECOLX")],
)
def test_two_files_meet_on_the_most_exact_key_that_both_have(title, label):
    uniprot = family("tr|A1|A1_ECOLX Permease OS=Escherichia coli OX=562")
    assert shared_species(uniprot, family(title)) == (["", label], ["", label])


def test_a_table_replaces_the_titles(tmp_path):
    path = tmp_path / "species.csv"
    path.write_text("name,species\na,coli\nb,coli\nc,unknown\n")
    assert shared_species(family("a OX=1", "c"), family("b OX=2"), path) == (["", "coli", ""], ["", "coli"])
    each = {"a": "x", "b": "y"}, {"a": "y", "b": "x"}
    assert shared_species(family("a", "b"), family("a", "b"), each) == (["", "x", "y"], ["", "y", "x"])


def test_refusals_show_what_the_files_have():
    with pytest.raises(InputError, match=r"names a species; the last is 'b kinase'.*species="):
        shared_species(family("a OX=1"), family("b kinase"))
    with pytest.raises(InputError, match=r"no species in common.*'9606'.*'YEAST'"):
        shared_species(family("a OX=9606"), family("B_YEAST"))
