"""Getting an alignment on the upload page: from sequences that are not aligned, or from a single one."""

from collections.abc import Callable
from typing import Any

import ipywidgets

import covarlab as cl
from covarlab.io.colabfold import server_name
from covarlab.io.files import Source, read_text
from covarlab.msa.encoding import UnalignedError
from covarlab.msa.formats import MAX_BYTES, parse
from covarlab.msa.search import COLABFOLD
from covarlab.widgets.markup import note
from covarlab.widgets.panels.base import row
from covarlab.widgets.panels.file_slot import TextFile


class Finding(ipywidgets.VBox):
    """Two offers, each out of sight until it applies. Nothing is searched or sent until its button is pressed.

    `run` is given the search to do, and a function that puts its outcome in words.
    """

    def __init__(self, run: Callable[[Callable[[], cl.Alignment], Callable[[cl.Alignment], str]], None]) -> None:
        self._run = run
        self._file_name = ""
        self._records: list[str] = []
        self.unfold = ipywidgets.ToggleButton(description="Start from one sequence", layout={"width": "auto"})
        self.align = ipywidgets.Button(button_style="primary", layout={"width": "auto"})
        self._about_aligning = ipywidgets.HTML()
        self.sequence = ipywidgets.Textarea(
            placeholder="Paste your protein's sequence", rows=4, layout={"width": "auto", "max_width": "720px"}
        )
        self.send = ipywidgets.Button(description="Send it to ColabFold", layout={"width": "auto"})
        warning = note(
            f"This sends your sequence to a third party, the ColabFold server at {server_name()}, which finds its "
            "homologs. Don't send a confidential one. It may take minutes."
        )
        self._unaligned = row(self.align, self._about_aligning)
        local = note("Or search a FASTA file of your own, on this computer: choose it with the Alignment button.")
        self._single = ipywidgets.VBox(
            [self.sequence, row(self.send, ipywidgets.HTML(warning)), ipywidgets.HTML(local)]
        )
        self._single.layout.display = "none"
        super().__init__([self._unaligned, self._single])
        self._offer_aligning("", [])

        self.unfold.observe(self._unfolded, "value")
        self.sequence.observe(self._word_the_offer, "value")
        self.align.on_click(self._align)
        self.send.on_click(self._send)

    def read(self, source: Source | cl.Alignment) -> cl.Alignment:
        """`read_alignment`, which also makes the offer that suits the file."""
        self._offer_aligning("", [])
        try:
            alignment = cl.read_alignment(source)
        except UnalignedError:
            opened: Any = source
            if hasattr(opened, "seek"):
                opened.seek(0)
            name, text = read_text(opened, MAX_BYTES)
            parsed = parse(text)
            self._offer_aligning(name, list(map(_record, parsed.names, parsed.descriptions, parsed.rows)))
            raise
        is_single = len(alignment) == 1 and alignment.alphabet.name == "protein"
        if is_single:
            self.sequence.value = _record(alignment.names[0], alignment.descriptions[0], alignment.rows[0])
        self.unfold.value = is_single
        return alignment

    def _offer_aligning(self, file_name: str, records: list[str]) -> None:
        self._file_name = file_name
        self._records = records
        self._unaligned.layout.display = None if records else "none"
        self._word_the_offer()

    @property
    def _has_own_sequence(self) -> bool:
        return self.unfold.value and bool(self.sequence.value.strip())

    def _word_the_offer(self, _change: Any = None) -> None:
        """A sequence in the box is what the file is searched for; without one, the file's first is."""
        holds = f"the {len(self._records):,} in {self._file_name}"
        if self._has_own_sequence:
            self.align.description = "Align them to your sequence"
            about = f"Of {holds}, those unlike the sequence below are left out."
        else:
            self.align.description = "Align them to the first sequence"
            first = self._records[0][1:].partition(" ")[0] if self._records else ""
            about = f"The first of {holds} is {first}. Those unlike it are left out. For another, use “Start from one sequence”."
        self._about_aligning.value = note(f"{about} Nothing is sent anywhere.")

    def _unfolded(self, change: Any) -> None:
        self._single.layout.display = None if change.new else "none"
        self._word_the_offer()

    def _align(self, _button: Any) -> None:
        database = TextFile(self._file_name, "".join(self._records)).opened()
        if self._has_own_sequence:
            query, among = self._pasted().opened(), f"{len(self._records):,} sequences"
        else:
            query, among = TextFile(self._file_name, self._records[0]).opened(), f"{len(self._records) - 1:,} others"
        self._run(
            lambda: cl.search(query, database),
            lambda found: f"Aligned {found.origin['hits']:,} of the {among} to {found.names[0]}.",
        )

    def _pasted(self) -> TextFile:
        """As a file, so that it is never taken for a path."""
        return TextFile("The sequence", self.sequence.value)

    def _send(self, _button: Any) -> None:
        pasted = self._pasted()

        def search() -> cl.Alignment:
            if not pasted.text.strip():
                raise cl.InputError("Paste a sequence first.")
            return cl.search(pasted.opened(), COLABFOLD)

        self._run(search, lambda found: f"ColabFold found {found.origin['hits']:,} homologs of {found.names[0]}.")


def _record(name: str, description: str, letters: str) -> str:
    return f">{name} {description}\n{letters}\n"
