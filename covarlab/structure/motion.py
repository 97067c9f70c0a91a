"""Rigid motion: a rotation, and then a shift."""

from dataclasses import dataclass, field

import gemmi
import numpy as np


@dataclass(frozen=True, eq=False)
class Motion:
    """`matrix` is 4 × 4, with the shift in Å in its last column. By default, nothing moves."""

    matrix: np.ndarray = field(default_factory=lambda: np.eye(4))

    @classmethod
    def from_rows(cls, rows: np.ndarray) -> "Motion":
        """From the rotation with the shift beside it: 3 × 4."""
        return cls(np.vstack([rows, [0, 0, 0, 1]]))

    @classmethod
    def from_gemmi(cls, transform: gemmi.Transform) -> "Motion":
        return cls.from_rows(np.c_[transform.mat.tolist(), transform.vec.tolist()])

    def to_gemmi(self) -> gemmi.Transform:
        return gemmi.Transform(gemmi.Mat33(self.matrix[:3, :3].tolist()), gemmi.Vec3(*self.matrix[:3, 3]))

    def move(self, points: np.ndarray) -> np.ndarray:
        """Where points end up: … × 3."""
        return points @ self.matrix[:3, :3].T + self.matrix[:3, 3]

    def then(self, other: "Motion") -> "Motion":
        """This motion, followed by another."""
        return Motion(other.matrix @ self.matrix)

    def inverse(self) -> "Motion":
        return Motion(np.linalg.inv(self.matrix))
