"""Gene sets in GMT format: a name, a description, and then the genes, separated by tabs."""

from collections import defaultdict

from embryomap.enrichment.terms import Annotations, Names, collect
from embryomap.errors import InputError
from embryomap.inputs.gene_ids import GeneIds
from embryomap.inputs.labels import is_date, tidy
from embryomap.inputs.text import open_text


def read_gene_sets(path: str, ids: GeneIds) -> list[Annotations]:
    sets_of: dict[Names, set[str]] = defaultdict(set)
    titles: dict[str, str] = {}
    with open_text(path) as stream:
        for line, text in enumerate(stream, 1):
            if not text.strip() or text.startswith("#"):
                continue
            name, *rest = map(tidy, text.split("\t"))
            if not rest or name.startswith("!"):
                raise InputError(
                    f"{path}, line {line}: annotations.gene_sets must be a GMT file, with a name, "
                    "a description and the genes, separated by tabs. Are two files swapped?"
                )
            if name in titles:
                raise InputError(f'{path}, line {line}: the set "{name}" is listed twice.')
            description, *genes = rest
            is_title = description.lower() not in ("", "na") and "://" not in description
            titles[name] = description if is_title else name
            for gene in filter(None, genes):
                if is_date(gene):
                    raise InputError(f'{path}, line {line}: the gene "{gene}" looks like a date.')
                sets_of[ids.resolve([gene]) or gene, gene].add(name)
    return [collect("gene_sets", sets_of, titles)]
