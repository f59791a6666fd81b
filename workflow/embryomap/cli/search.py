"""`embryomap search`: rank a finished run's genes by likeness to a gene or to new photographs."""

from pathlib import Path
from typing import Any

from embryomap import search
from embryomap.errors import InputError
from embryomap.plotting.canvas import save_pages
from embryomap.reference.tables import MATCH, Matches

FILE_ENDINGS = {
    "ranking": "tsv",
    "summary": "summary.tsv",
    "terms": "terms.tsv",
    "png": "png",
    "pdf": "pdf",
}
# The ranking's first line tells an earlier search from a file of the user's.
RANKING_HEADER = b"rank\tgene\tsymbol\tlikeness\tmatch\tquery\n"
RANKING_HEADER_OF_0_1 = b"rank\tgene\tsymbol\tlikeness\n"
PRINTED_COLUMNS = {
    "matches": "Matches",
    "terms": "Predicted terms",
    "domains": "Domains",
    "note": "Note",
}


def search_and_report(results: Path, top: int, output: str, **query: Any) -> None:
    """Search, write the tables and figures under the name `output`, and print the answers."""
    paths = {key: f"{output}.{ending}" for key, ending in FILE_ENDINGS.items()}
    _refuse_overwriting(paths)
    matches = search(results, **query)
    matches.write(paths)
    pages = (matches.plot(top, index) for index in range(len(matches.summary)))
    save_pages(pages, paths["png"], paths["pdf"])
    _print_answers(matches, top)
    print(f"Wrote {', '.join(paths.values())}.")


def _refuse_overwriting(paths: dict[str, str]) -> None:
    """Allow the files of an earlier search to be replaced, and no others."""
    ranking = Path(paths["ranking"])
    content = ranking.read_bytes() if ranking.is_file() else b""
    replaceable = []
    if content.startswith(RANKING_HEADER):
        replaceable = list(paths)
    elif content.startswith(RANKING_HEADER_OF_0_1):
        replaceable = ["ranking", "png"]  # That version wrote only these two.
    for key, path in paths.items():
        if Path(path).exists() and key not in replaceable:
            raise InputError(f"{path} exists, and is no earlier search. Choose another --output.")


def _print_answers(matches: Matches, top: int) -> None:
    """Print each query's verdict, and the ranking too if the only query found a match."""
    for row in matches.summary.to_dict("records"):
        where = f" in {row['dataset']}" if row["dataset"] else ""
        print(f"{row['query']}: {row['verdict']}{where}")
        for column, title in PRINTED_COLUMNS.items():
            if row[column]:
                print(f"  {title}: {row[column]}")
    if list(matches.summary["verdict"]) == [MATCH]:
        print(matches.ranking[:top].drop(columns="query").to_string(index=False))
