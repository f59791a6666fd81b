"""Make matplotlib's figures in one style, and save them."""

import gc
import math
import textwrap
import warnings
from collections.abc import Iterable, Sequence
from contextlib import closing

import matplotlib as mpl
import pypdfium2
from matplotlib.axes import Axes
from matplotlib.figure import Figure

DPI = 150
POINTS_PER_INCH = 72

mpl.rcParams.update({
    "text.parse_math": False,  # A gene or a path with $ in it is shown as typed.
    "font.size": 9,
    "axes.titlesize": 9,
    "figure.titlesize": 11,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "pdf.fonttype": 42,
    "savefig.dpi": DPI,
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


def save(figure: Figure, paths: Sequence[str]) -> None:
    """Save a figure as a PNG and as a PDF, whose paths are given in that order."""
    save_pages([figure], *paths)


def save_pages(pages: Iterable[Figure], png: str, pdf: str) -> None:
    """Save all pages in one PDF, and the first also as a PNG.

    No date is stored, so the same pages give the same bytes.
    """
    from matplotlib.backends.backend_pdf import PdfPages  # Slow to import.

    with warnings.catch_warnings(), PdfPages(pdf, metadata={"CreationDate": None}) as book:
        warnings.filterwarnings("ignore", "Glyph .* missing")
        for number, page in enumerate(pages):
            if number:  # A figure is full of cycles, so earlier pages would keep their memory.
                gc.collect()
            _fix_layout(page)
            book.savefig(page)
    # Rendering the PDF takes a fifth of the time in which matplotlib would draw the page again.
    with closing(pypdfium2.PdfDocument(pdf)) as saved:
        picture = saved[0].render(DPI / POINTS_PER_INCH).to_pil()
        picture.save(png, dpi=(DPI, DPI), compress_level=1)


def _fix_layout(figure: Figure) -> None:
    """Lay a figure out beforehand. Otherwise matplotlib draws it twice to save it."""
    if engine := figure.get_layout_engine():
        engine.execute(figure)
        with mpl.rc_context({"figure.autolayout": False}):  # None means whatever this says.
            figure.set_layout_engine(None)
