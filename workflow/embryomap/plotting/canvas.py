"""What all figures share: their style, their colours, and how they are saved."""

import gc
import math
import textwrap
import warnings
from collections.abc import Iterable, Sequence

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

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

mpl.rcParams.update({
    "text.parse_math": False,  # A gene or a path with $ in it is shown as typed.
    "font.size": 9,
    "axes.titlesize": 9,
    "figure.titlesize": 11,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "pdf.fonttype": 42,
    "savefig.dpi": 150,
})  # fmt: skip


def new_figure(width: float, height: float, title: str) -> Figure:
    """Return an empty figure of this size in inches, with its title wrapped to fit."""
    figure = Figure((width, height), layout="constrained")
    figure.suptitle(textwrap.fill(title, int(width * 11)))
    return figure


def panels(
    count: int, columns: int, size: tuple[float, float], title: str
) -> tuple[Figure, list[Axes]]:
    """Return a figure with `count` axes in rows, each of this (width, height) in inches."""
    columns = min(columns, count)
    rows = math.ceil(count / columns)
    figure = new_figure(max(columns * size[0], 6), rows * size[1] + 0.5, title)
    return figure, [figure.add_subplot(rows, columns, index + 1) for index in range(count)]


def notice(title: str, text: str) -> Figure:
    """Return a stand-in for a figure that has nothing to show, with a text that says why."""
    figure = Figure((7, 1.3))
    figure.text(0.5, 0.75, textwrap.fill(title, 80), ha="center", va="center", size=11)
    figure.text(0.5, 0.35, textwrap.fill(text, 95), ha="center", va="center", color="#555555")
    return figure


def shorten(text: str, width: int) -> str:
    """Cut a text to at most `width` characters, and mark the cut with an ellipsis."""
    return text if len(text) <= width else text[: width - 1] + "…"


def save(figure: Figure, paths: Iterable[str]) -> None:
    """Save a figure to each path. No date is stored, so the same figure gives the same bytes."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        _fix_layout(figure)
        for path in paths:
            figure.savefig(path, metadata={"CreationDate": None} if path.endswith(".pdf") else None)


def _fix_layout(figure: Figure) -> None:
    """Lay a figure out once. Otherwise matplotlib lays it out and draws it twice for each file."""
    if engine := figure.get_layout_engine():
        engine.execute(figure)
        with mpl.rc_context({"figure.autolayout": False}):  # None means whatever this says.
            figure.set_layout_engine(None)


def save_pages(pages: Iterable[Figure], png: str, pdf: str) -> None:
    """Save all pages in one PDF, and the first also as a PNG."""
    from matplotlib.backends.backend_pdf import PdfPages  # Slow to import.

    with warnings.catch_warnings(), PdfPages(pdf, metadata={"CreationDate": None}) as book:
        warnings.filterwarnings("ignore", "Glyph .* missing")
        for number, page in enumerate(pages):
            _fix_layout(page)
            book.savefig(page)
            if number == 0:
                page.savefig(png)
            # A figure is full of cycles, so it would keep its memory long after it is dropped.
            page.clear()
            gc.collect()


def cycled(colours: Sequence[str], index: int) -> str:
    """Return the colour with this index, starting over when the colours run out."""
    return colours[index % len(colours)]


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
