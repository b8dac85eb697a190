"""The sources that a paragraph cites for its methods."""

from importlib.metadata import version

_SOURCES = {
    "schatzkin": "Schatzkin A, Connor RJ, Taylor PR, Bunnag B. Comparing new and old screening tests when a reference "
    "procedure cannot be performed on all screenees. Example of automated cytometry for early detection of cervical "
    "cancer. Am J Epidemiol 1987;125:672-8.",
    "score": "Nam J-M, Blackwelder WC. Stat Med 2002;21:689-99.",
    "mcnemar": "McNemar Q. Psychometrika 1947;12:153-7.",
    "wilson": "Wilson EB. J Am Stat Assoc 1927;22:209-12.",
    "tango": "Tango T. Stat Med 1998;17:891-908.",
    "predictive": "Moskowitz CS, Pepe MS. Clin Trials 2006;3:272-9.",
    "mover": "Donner A, Zou G. Stat Methods Med Res 2012;21:347-59.",
    "verification": "Begg CB, Greenes RA. Biometrics 1983;39:207-15.",
    "gamma": "Fay MP, Feuer EJ. Stat Med 1997;16:791-801.",
    "clusters": "Rao JNK, Scott AJ. Biometrics 1992;48:577-85.",
    "holm": "Holm S. Scand J Stat 1979;6:65-70.",
    "software": "screeneval: reproducible reports for evaluating screening tests. Version {version}.",
}


class Citations:
    """Sources, numbered in the order in which they are first cited.

    >>> cite = Citations()
    >>> cite("holm"), cite("tango"), cite("holm"), str(cite)[:9]
    ('[1]', '[2]', '[1]', '[1] Holm ')
    """

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    def __call__(self, source: str) -> str:
        return f"[{self._numbers.setdefault(source, len(self._numbers) + 1)}]"

    def __str__(self) -> str:
        entries = (f"[{number}] {_SOURCES[source]}" for source, number in self._numbers.items())
        return " ".join(entries).format(version=version("screeneval"))
