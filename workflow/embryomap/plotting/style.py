"""The colours and short labels that the figures share with the atlas, which needs no matplotlib."""

from collections.abc import Iterable, Sequence

# These are Paul Tol's colour schemes, which colour-blind readers can tell apart.
LIGHT = ("#77AADD", "#EE8866", "#EEDD88", "#FFAABB", "#99DDFF", "#44BB99", "#BBCC33", "#DDDDDD")
STRONG = (
    "#332288",
    "#CC6677",
    "#117733",
    "#DDCC77",
    "#88CCEE",
    "#882255",
    "#44AA99",
    "#999933",
    "#AA4499",
)
BLUE, ORANGE, GREY = "#0077BB", "#EE7733", "#888888"
STAIN = "Purples"  # The colour map for amounts of expression.
CONTROL = "#555555"
CONDITIONS = (ORANGE, BLUE, "#009988", "#EE3377", "#33BBEE", "#CC3311", *STRONG)
NO_MODULE_COLOUR = "#BBBBBB"
EDGE_COLOURS = {"positive": GREY, "negative": ORANGE}


def shorten(text: str, width: int) -> str:
    """Cut a text to at most `width` characters, and mark the cut with an ellipsis."""
    return text if len(text) <= width else text[: width - 1] + "…"


def cycled(colours: Sequence[str], index: int) -> str:
    """Return the colour with this index, starting over when the colours run out."""
    return colours[index % len(colours)]


def module_colour(module: int) -> str:
    """Return a module's colour, in every figure and in the atlas. Module 0 is no module."""
    return cycled(STRONG, module - 1) if module > 0 else NO_MODULE_COLOUR


def condition_colours(conditions: Iterable[str], control: str | None) -> dict[str, str]:
    """Return a colour for each condition. The control comes first, and is always neutral.

    Pass all of a dataset's conditions, so that each has the same colour in every figure.
    """
    names = set(conditions)
    neutral = "" if control is None else control
    colours = {neutral: CONTROL} if neutral in names else {}
    for index, name in enumerate(sorted(names - {neutral})):
        colours[name] = cycled(CONDITIONS, index)
    return colours
