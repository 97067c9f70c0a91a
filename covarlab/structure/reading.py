"""PDB and mmCIF files, through gemmi, as chains of residues."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import gemmi

from covarlab.errors import InputError
from covarlab.io.files import Source, read_text
from covarlab.structure.chains import Chain, join, polymers
from covarlab.structure.confidence import holds_plddt
from covarlab.structure.mmcif import read_mmcif
from covarlab.structure.molecules import adopt_copies, separate
from covarlab.structure.pdb import read_pdb

MAX_BYTES = 500_000_000
LOW_PLDDT = 70
SUFFIXES = (".pdb", ".pdb1", ".ent", ".cif", ".mmcif")

_ENSEMBLE = re.compile(r"(?m)^(EXPDTA|_exptl\.method).*NMR|^TITLE.* t= *\d")  # GROMACS gives each frame's time


@dataclass(frozen=True, eq=False)
class Structure:
    """A file's text, and its first model without hydrogens or water, with any copies that further models hold."""

    source: str
    text: str
    model: gemmi.Structure
    chains: list[Chain]
    models: int = 1  # in the file
    models_are_copies: bool = False
    number: int | None = None  # of its model, from 1, if that was taken alone

    def __repr__(self) -> str:
        chains = ", ".join(f"{chain.name or 'unnamed'} ({len(chain.residues)})" for chain in self.chains)
        return f"<Structure {self.source}: chains {chains}>"

    def __reduce__(self) -> tuple[object, ...]:
        return parse_structure, (self.source, self.text)

    def joined(self, molecules: Sequence[Sequence[Chain]]) -> "Structure":
        """With the pieces of each cleaved molecule as one chain, in the place of the first."""
        whole: dict[Chain, Chain] = {}
        for pieces in molecules:
            whole |= dict.fromkeys(pieces, join(pieces))
        return replace(self, chains=list(dict.fromkeys(whole.get(chain, chain) for chain in self.chains)))

    @cached_property
    def is_predicted(self) -> bool:
        """Whether B-factors hold pLDDT."""
        measured = self.model.cell.is_crystal() or self.model.resolution
        return not measured and holds_plddt(self.text, self.chains[0])


def read_file(source: Source) -> Structure:
    """Read a PDB or mmCIF file, plain or gzipped."""
    return parse_structure(*read_text(source, MAX_BYTES))


def parse_structure(source: str, text: str, *, as_written: bool = False) -> Structure:
    """A structure from a file's text. `as_written` takes the first model, and each chain name for one molecule."""
    return _first_model(source, text, _read_models(source, text, as_written), as_written)


def parse_models(source: str, text: str, numbers: Iterable[int | None]) -> Iterator[Structure]:
    """Some of a file's models, counted from 1, each alone. None gives the file as `parse_structure` reads it."""
    whole = _read_models(source, text, as_written=False)
    header = whole.clone()
    del header[:]
    for number in numbers:
        own = (whole if number is None else header).clone()
        if number is not None:
            own.add_model(whole[number - 1])
        yield replace(_first_model(source, text, own, as_written=False), number=number)


def _first_model(source: str, text: str, model: gemmi.Structure, as_written: bool) -> Structure:
    model.remove_hydrogens()
    model.remove_waters()
    models = len(model)
    are_copies = False
    if models and not as_written:
        separate(model[0])
        are_copies = models > 1 and not _ENSEMBLE.search(text) and adopt_copies(model)
    if models > 1:
        del model[1:]
    model.merge_chain_parts()
    chains = [polymer for first in model for chain in first for polymer in polymers(chain, model.mod_residues)]
    if not chains:
        raise InputError(f"{source} holds no protein or nucleic acid atoms. Give a PDB or mmCIF file.")
    return Structure(source, text, model, chains, models, are_copies)


def _read_models(source: str, text: str, as_written: bool) -> gemmi.Structure:
    if re.match(r"\s*(>|# ?STOCKHOLM|CLUSTAL|#A3M|#\d)", text):
        raise InputError(f"{source} is an alignment, not a structure. The alignment comes first.")
    try:
        if re.match(r"(\s*#.*\n)*\s*data_", text, re.IGNORECASE):
            return read_mmcif(source, text, as_written)
        return read_pdb(text, as_written)
    except InputError:
        raise
    except (RuntimeError, ValueError) as error:
        raise InputError(f"{source} is truncated or damaged ({error}). Download it again.") from None
