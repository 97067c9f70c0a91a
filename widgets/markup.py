"""Bits of HTML and JavaScript that panels and the stand-alone page share. Users' text stays text."""

from html import escape
from pathlib import Path


def note(text: str, kind: str = "note") -> str:
    """Small print."""
    return f'<span class="covarlab-{kind}">{escape(text)}</span>'


def key(colour: str, text: str) -> str:
    """A colour and what it stands for."""
    return f'<span class="covarlab-key"><span style="color:{colour}">●</span> {escape(text)}</span>'


def web_file(name: str) -> str:
    """The text of one of our scripts or style sheets."""
    return (Path(__file__).with_name("web") / name).read_text(encoding="utf-8")
