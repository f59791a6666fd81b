"""What all figures share: the style, the colours, and how they are saved."""

import textwrap
import warnings
from collections.abc import Iterable, Sequence

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Paul Tol's schemes, which colour-blind readers can tell apart.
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
STAIN = "Purples"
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
    figure = Figure((width, height), layout="constrained")
    figure.suptitle(textwrap.fill(title, int(width * 11)))
    return figure


def panels(
    count: int, columns: int, size: tuple[float, float], title: str
) -> tuple[Figure, list[Axes]]:
    """`count` axes of the same size in inches, in rows."""
    columns = min(columns, count)
    rows = -(-count // columns)
    figure = new_figure(max(columns * size[0], 6), rows * size[1] + 0.5, title)
    return figure, [figure.add_subplot(rows, columns, index + 1) for index in range(count)]


def notice(title: str, text: str) -> Figure:
    """Stands in for a figure that has nothing to show, and says why."""
    figure = Figure((7, 1.3))
    figure.text(0.5, 0.75, textwrap.fill(title, 80), ha="center", va="center", size=11)
    figure.text(0.5, 0.35, textwrap.fill(text, 95), ha="center", va="center", color="#555555")
    return figure


def shorten(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def save(figure: Figure, paths: Iterable[str]) -> None:
    """Without dates, so that the same figure gives the same bytes."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        for path in paths:
            figure.savefig(path, metadata={"CreationDate": None} if path.endswith(".pdf") else None)
            figure.set_layout_engine("none")  # Laid out once; the next format reuses it.


def save_pages(pages: Iterable[Figure], png: str, pdf: str) -> None:
    """The PDF has every page, and the PNG the first."""
    from matplotlib.backends.backend_pdf import PdfPages  # Slow to import.

    with warnings.catch_warnings(), PdfPages(pdf, metadata={"CreationDate": None}) as book:
        warnings.filterwarnings("ignore", "Glyph .* missing")
        for number, page in enumerate(pages):
            book.savefig(page)
            if not number:
                page.savefig(png)


def cycled(colours: Sequence[str], index: int) -> str:
    return colours[index % len(colours)]


def condition_colours(conditions: Iterable[str], control: str | None) -> dict[str, str]:
    """The control comes first and is always neutral. Give all of a dataset's conditions."""
    names, neutral = set(conditions), control or ""
    others = {name: cycled(CONDITIONS, n) for n, name in enumerate(sorted(names - {neutral}))}
    return ({neutral: CONTROL} if neutral in names else {}) | others
