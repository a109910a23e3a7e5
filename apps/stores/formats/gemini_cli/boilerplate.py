"""The commands of Gemini CLI itself, which say nothing about the work."""

HOUSEKEEPING = frozenset(
    """
    about agents auth bug chat commands compress copy dir directory docs editor extensions hooks ide memory permissions
    policies privacy restore rewind settings shells shortcuts skills stats terminal-setup tools vim
    """.split()  # noqa: SIM905
)
