"""`netsim check`."""

import shlex
import textwrap
from pathlib import Path
from typing import Annotated

import typer

from .options import Assignments


def check(
    protocol: Annotated[str, typer.Argument(metavar="PROTOCOL", help="FILE.py, FILE.py:CLASS or a name.")],
    assignments: Assignments = None,
    case: Annotated[str | None, typer.Option(metavar="NAME", help="Run this case only.")] = None,
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="The seed of every case.")] = 1,
) -> None:
    """Look for broken contracts and for weaknesses in a protocol. --set changes its options."""
    from ..scenario.documents import Document, parse_overrides
    from ..scenario.validation import validate
    from ..testing.cases import CASES
    from ..testing.conformance import findings, load_either

    plugin, weak = load_either(protocol), 0
    options = {key.rpartition(".")[2]: value for key, value in parse_overrides(assignments or []).items()}
    validate(plugin.cls.Options, Document(options, f"{plugin.name}: --set", Path()))
    for finding in findings(plugin.cls, options, seed, case):
        verdict = "FAIL" if finding.broken else "weak" if finding.weaknesses else "ok"
        print(f"{verdict:<5} {finding.case}: {CASES[finding.case].__doc__}")
        for text in [finding.broken] if finding.broken else finding.weaknesses:
            print(textwrap.indent(text, " " * 6))
        weak += bool(finding.weaknesses)
        if finding.broken:
            words = ["netsim", "check", protocol, "--case", finding.case, "--seed", str(seed)]
            words += [word for assignment in assignments or [] for word in ("--set", assignment)]
            print(f"{plugin.name} fails. To repeat it: {shlex.join(words)}")
            raise typer.Exit(1)
    print(f"{plugin.name} passes: it breaks no contract. Cases with weaknesses: {weak}.")
