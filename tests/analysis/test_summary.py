import pytest

import covarlab as cl
from covarlab.msa.sample import Sample
from covarlab.widgets import View
from tests.helpers import ROWS, fasta, random_rows


def test_the_summary_says_what_not_to_conclude(clean):
    assert "no evidence" not in cl.summary(clean) and "too few" not in cl.summary(clean)
    few = cl.summary(cl.analyze(fasta(ROWS[:5])))
    assert "consensus predicts contacts" in few and "no evidence of covariation" in few
    assert "too few for any covariation" in few
    assert "too few for any covariation" in cl.summary(cl.analyze(fasta(ROWS[:3] * 50), methods="mi"))


@pytest.mark.parametrize(("letters", "least"), [("DEFHIK", 6), ("ACGU", 4)])
def test_every_ranking_starts_at_one_separation(letters, least):
    result = cl.analyze(fasta(random_rows(40, 20, letters=letters)), methods="mi")
    assert cl.top_pairs(result, n=999).separation.min() == cl.partners(result, 1).separation.min() == least
    assert View(result).min_separation == least
    for tested in (cl.significance(result, "mi", shuffles=1).p, cl.stability(result, "mi", resamples=1)):
        assert tested.sel(i=1).dropna("j").j.min() == 1 + least


def test_a_method_used_alone_follows_the_default_preset():
    sample = Sample(cl.read_alignment(fasta(ROWS)).codes)
    for method, settings in ((cl.MfDCA, {}), (cl.Gremlin, {"identity": 0.8})):
        assert method().fit(sample).score == pytest.approx(method(zpx=False, **settings).fit(sample).score, nan_ok=True)
    assert cl.Gremlin().model(sample).minimum == cl.Gremlin(identity=0.8).model(sample).minimum


def test_slips_are_refused(clean):
    with pytest.raises(ValueError, match="Unknown control 'cutof'"):
        View(clean).cutof = 5
    with pytest.raises(ValueError, match="at least one"):
        cl.Merged(inputs=())
