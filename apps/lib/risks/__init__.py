"""Telling the risky things that a call does, from its parsed command or its path. docs/risks.md lists the rules.

`rules` names them, `places` says where a path lies, and `lines` shows each command of a line to the other modules.
"""

from apps.lib.risks.lines import Risk, risks_of
from apps.lib.risks.places import Place
from apps.lib.risks.rules import Rule

__all__ = ["VERSION", "Place", "Risk", "Rule", "risks_of"]

VERSION = 1  # Raise it when the rules change: stored sessions are then examined again.
