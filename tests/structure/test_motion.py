import gemmi
import numpy as np
import scipy

from covarlab.structure.motion import Motion


def test_motions_agree_with_gemmis():
    rng = np.random.default_rng(0)
    turns = scipy.spatial.transform.Rotation.from_rotvec(rng.normal(size=(2, 3))).as_matrix()
    first, second = (Motion.from_rows(np.c_[turn, rng.normal(0, 10, 3)]) for turn in turns)
    point = rng.normal(0, 10, 3)
    both = second.to_gemmi().combine(first.to_gemmi())
    np.testing.assert_allclose(first.then(second).move(point), both.apply(gemmi.Vec3(*point)).tolist())
    np.testing.assert_allclose(Motion.from_gemmi(both).matrix, first.then(second).matrix)
    np.testing.assert_allclose(first.inverse().move(first.move(point)), point)
