"""report.html: the atlas, as one file that opens from disk.

The findings and methods are written here, as HTML. The other tabs are drawn in the browser, by the
scripts in page_data/script and in each section's folder, from results that the page holds as JSON.
"""

import base64
import json
import posixpath
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from embryomap.atlas.findings import findings_by_heading
from embryomap.atlas.section import (
    DatasetAtlas,
    Json,
    Place,
    Section,
    dataset_atlases,
    pack_table,
)
from embryomap.atlas.study import dataset_content, image_facts, quality_content
from embryomap.embryos import counted
from embryomap.io.results.folder import Run
from embryomap.measure.listing import image_summary

PACKAGE = Path(__file__).parents[1]
ASSETS = Path(__file__).with_name("page_data")
RELATIVE_IMPORT = re.compile(r'(?<= from ")\.\.?/[^"]+\.js(?=";)')


def render_page(
    run: Run, sections: Sequence[Section], thumbnails: Sequence[str], corrections: Mapping[str, Any]
) -> str:
    """Return the atlas's HTML. It holds nothing of a section that ran for no dataset."""
    atlases = dataset_atlases(run)
    sections = [section for section in sections if any(map(section.has_run, atlases))]

    leading = [section for section in sections if section.leads]
    others = [section for section in sections if not section.leads]
    answers = [(atlas, findings_by_heading(atlas, leading)) for atlas in atlases]
    for atlas, found in answers:
        for sentence in chain.from_iterable(found.values()):
            atlas.linked.extend(place for _, place in sentence.spans if place)

    omitted = []
    if len(run.grids) > 1:
        omitted.append(f"Only {run.grids[0]} is shown, not {', '.join(run.grids[1:])}.")
    content = {
        "control": run.control or "",
        "names": pack_table(run.gene_names, ["given", "gene", "symbol", "annotation_id"]),
        "datasets": [_content(atlas, sections) for atlas in atlases],
        "quality": quality_content(run, thumbnails, corrections, omitted),
    }
    omitted += [f"{atlas.title}: {'; '.join(atlas.omitted)}." for atlas in atlases if atlas.omitted]

    main_script = _module_name(ASSETS / "script/main.js")
    views = [_module_name(section.assets / "view.js") for section in sections if section.content]
    templates = Environment(
        loader=FileSystemLoader([ASSETS, PACKAGE]), autoescape=True, undefined=StrictUndefined
    )
    templates.filters["counted"] = counted
    return templates.get_template("page.html").render(
        run=run,
        config=run.provenance["config"],
        synthetic=run.is_synthetic,
        summary=image_summary(run.images, run.control),
        images=image_facts(run.images),
        bands=_bands(atlases),
        names=run.gene_names["status"].value_counts().to_dict(),
        answers=answers,
        findings=[(atlas, findings_by_heading(atlas, others)) for atlas in atlases],
        address=_address,
        omitted=omitted,
        methods=_methods(atlases, sections),
        content=as_script_text(content),
        style=_style(sections),
        import_map=as_script_text({"imports": _inline_modules([main_script, *views])}),
        main_script=main_script,
        views=views,
    )


def as_script_text(content: Json) -> str:
    """Return JSON in which no text of the user's can close the script element around it."""
    return json.dumps(content, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")


def _content(atlas: DatasetAtlas, sections: Iterable[Section]) -> Json:
    content = dataset_content(atlas)
    for section in sections:
        if section.content and section.has_run(atlas):
            content |= section.content(atlas)
    return content


def _address(atlas: DatasetAtlas, place: Place) -> str:
    keys = {key: value for key, value in place.items() if key != "view"}
    return f"#{place['view']}?{urlencode({'dataset': atlas.name} | keys)}"


def _methods(atlases: Sequence[DatasetAtlas], sections: Iterable[Section]) -> dict[str, list[Json]]:
    """Return each section's facts for each dataset, by the folder of the section's templates.

    The fact `where` names the dataset, if the run has several.
    """
    methods: dict[str, list[Json]] = {}
    for section in sections:
        for atlas in filter(section.has_run, atlases):
            if facts := section.methods(atlas):
                where = f" ({atlas.title})" if len(atlases) > 1 else ""
                folder = section.assets.relative_to(PACKAGE).as_posix()
                methods.setdefault(folder, []).append(facts | {"where": where})
    return methods


def _bands(atlases: Iterable[DatasetAtlas]) -> dict[str, list[str]]:
    """Return the datasets' titles by the band along which their AP profiles were read."""
    bands: dict[str, list[str]] = {}
    for atlas in atlases:
        if traces := atlas.patterns.traces:
            bands.setdefault(traces.band, []).append(atlas.title)
    return bands


def _style(sections: Iterable[Section]) -> str:
    paths = [ASSETS / "style.css", ASSETS / "quality.css"]
    for section in sections:
        paths += sorted(section.assets.glob("*.css"))
    return "\n".join(path.read_text(encoding="utf-8") for path in paths)


def _module_name(path: Path) -> str:
    return path.relative_to(PACKAGE).as_posix()


def _inline_modules(entry_points: Iterable[str]) -> dict[str, str]:
    """Return a data: URL for each of these scripts and for all that they import, by name.

    A browser imports no file into a page that was opened from disk, but it does import the data:
    URLs of an import map. Those have no folder, so each relative import becomes the module's name.
    """
    urls: dict[str, str] = {}
    waiting = list(entry_points)
    while waiting:
        if (name := waiting.pop()) in urls:
            continue
        source = (PACKAGE / name).read_text(encoding="utf-8")
        for relative in RELATIVE_IMPORT.findall(source):
            imported = posixpath.normpath(posixpath.join(posixpath.dirname(name), relative))
            source = source.replace(f' from "{relative}";', f' from "{imported}";')
            waiting.append(imported)
        source += f"//# sourceURL={name}\n"  # The browser's debugger shows this name.
        encoded = base64.b64encode(source.encode()).decode()
        urls[name] = f"data:text/javascript;charset=utf-8;base64,{encoded}"
    return urls
