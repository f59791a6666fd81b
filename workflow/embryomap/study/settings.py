"""Check the config against its schema, and fill in what it leaves out."""

import copy
import difflib
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml
from jsonschema import Draft202012Validator, ValidationError
from jsonschema.exceptions import best_match

from embryomap.demo.design import CONTROL as DEMO_CONTROL
from embryomap.errors import InputError, raise_problems
from embryomap.io.sheets.corrections import USUAL_FILE
from embryomap.io.sheets.labels import STATEMENTS, parse_statement

Config = dict[str, Any]
SOURCES = ("samples", "matrix", "bdgp")
PAPER_SWEEP = {"start": 0.5, "stop": 1.0, "count": 21}
PENALTIES: dict[str, Config] = {
    "scaled": {"lambdas": {"start": 0.75, "stop": 0.95, "count": 21}, "edges_per_gene": 1.65},
    "single": {"lambdas": PAPER_SWEEP, "edges_per_gene": 2.5},
}
FEWEST_GENES_TO_SCALE = 50
"""Among fewer, a gene's ten nearest are much of the study, and tell its group's size instead."""


def resolve_config(given: Mapping[str, Any], schema_path: str | Path) -> Config:
    schema = yaml.safe_load(Path(schema_path).read_bytes())
    config: Config = _conform(given, schema)
    _respell_statements(config)
    errors = sorted(Draft202012Validator(schema).iter_errors(config), key=lambda e: str(e.path))
    raise_problems([f"config: {text}" for error in errors for text in _explain(error)])
    raise_problems([f"config: {text}" for text in _contradictions(config)])
    if all(config[source] is None for source in SOURCES):
        config["control"] = config["control"] or DEMO_CONTROL
    config["results"] = os.path.normpath(config["results"])
    config["corrections"] = config["corrections"] or _usual_corrections(config)
    return config


def refuse_repeated_keys(paths: Iterable[str | Path]) -> None:
    """YAML would silently keep only the last of two blocks with one name."""
    problems = []
    for path in dict.fromkeys(map(str, paths)):
        nodes = [yaml.compose(Path(path).read_bytes(), yaml.SafeLoader)]
        while nodes:
            if isinstance(node := nodes.pop(), yaml.MappingNode):
                names = [key.value for key, _ in node.value]
                problems += [
                    f'{path}, line {key.start_mark.line + 1}: "{key.value}" is set twice. Keep one.'
                    for index, (key, _) in enumerate(node.value)
                    if key.value in names[:index]
                ]
                nodes += [value for _, value in node.value]
    raise_problems(problems)


def user_files(config: Config) -> dict[str, str]:
    """The files that the config names, by key."""
    files = {
        "samples": config["samples"],
        "corrections": config["corrections"],
        "mesh.template": config["mesh"]["template"],
        **{f"annotations.{key}": path for key, path in config["annotations"].items()},
        **{f"matrix.{key}": (config["matrix"] or {}).get(key) for key in ("values", "locations")},
        "timecourse": config["timecourse"],
    }
    return {key: path for key, path in files.items() if path}


def penalty_for(gene_count: int, asked: str) -> str:
    """The penalty that a kernel of so many genes gets."""
    return "single" if asked == "scaled" and gene_count < FEWEST_GENES_TO_SCALE else asked


def with_penalty(network: Config, penalty: str) -> Config:
    """The network's settings under this penalty, with its defaults for those that are null."""
    if penalty not in PENALTIES:
        raise InputError(f'There is no penalty "{penalty}". Choose {" or ".join(PENALTIES)}.')
    usual = {key: value for key, value in PENALTIES[penalty].items() if network[key] is None}
    chosen: Config = network | usual | {"penalty": penalty}
    return chosen | {"lambdas": {**PAPER_SWEEP, **chosen["lambdas"]}}


def lambdas(network: Config) -> list[float]:
    """The sweep, with a fixed lambda added to it."""
    start, stop, count = (network["lambdas"][key] for key in ("start", "stop", "count"))
    sweep = [start + (stop - start) * index / max(count - 1, 1) for index in range(count)]
    fixed = [network["lambda"]] if network["lambda"] else []
    return sorted({round(value, 8) for value in sweep + fixed})


def _usual_corrections(config: Config) -> str | None:
    """A matrix takes none, and a sheet of that name is no correction of itself."""
    is_sheet = os.path.realpath(config["samples"] or "") == os.path.realpath(USUAL_FILE)
    applies = os.path.isfile(USUAL_FILE) and not config["matrix"] and not is_sheet
    return USUAL_FILE if applies else None


def _conform(value: Any, schema: Mapping[str, Any]) -> Any:
    """Add defaults, and undo YAML's surprises: 1e-3 is text to it, and the stage 5 a number."""
    types = schema.get("type", [])
    types = [types] if isinstance(types, str) else types
    if value is None and types == ["object"]:
        value = {}
    if isinstance(value, Mapping) and "properties" in schema:
        known = schema["properties"]
        defaults = {
            key: copy.deepcopy(rule.get("default"))
            for key, rule in known.items()
            if key not in schema.get("required", ())
        }
        return {k: _conform(v, known.get(k, {})) for k, v in (defaults | dict(value)).items()}
    if isinstance(value, str) and "null" in types and value in ("", "null", "~"):
        return None  # As --config passes them.
    if "array" in types and value is not None:
        items = value if isinstance(value, list) else [value]
        return [_conform(item, schema["items"]) for item in items]
    if isinstance(value, str) and "boolean" in types:
        return {"true": True, "false": False}.get(value.lower(), value)
    if "number" in types or "integer" in types:
        if isinstance(value, str) and re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", value):
            value = int(value) if value.isdigit() else float(value)
        if isinstance(value, float) and value != value:
            return str(value)  # NaN passes every bound.
        is_whole = isinstance(value, float) and value.is_integer()
        return int(value) if is_whole and "integer" in types else value
    return str(value) if "string" in types and type(value) in (int, float) else value


def _respell_statements(config: Config) -> None:
    """The config takes the same spellings as the sheet."""
    for section in (config["imaging"], config["orientation"]):
        for key in STATEMENTS:
            if isinstance(section, dict) and isinstance(text := section.get(key), str):
                section[key] = parse_statement(key, text) or text


def _explain(error: ValidationError) -> Iterator[str]:
    error = best_match([error])
    where = ".".join(str(part) for part in error.absolute_path if isinstance(part, str))
    if error.validator == "additionalProperties":
        known = error.schema["properties"]
        for key in (key for key in error.instance if key not in known):
            close = difflib.get_close_matches(str(key).lower(), known, n=1)
            hint = f'Did you mean "{close[0]}"?' if close else f"Known keys: {', '.join(known)}."
            yield f'unknown key "{where}{"." * bool(where)}{key}". {hint}'
    elif error.instance is None:
        yield f"{where} is empty. Give it a value, or remove it to get the default."
    elif isinstance(error.instance, bool) and "string" in str(error.validator_value):
        yield f"{where}: YAML read a word such as no or on as {error.instance}. Put it in quotes."
    else:
        yield f"{where}: {error.message}."


def _contradictions(config: Config) -> Iterator[str]:
    sources = [name for name in SOURCES if config.get(name) is not None]
    if len(sources) > 1:
        yield f"{' and '.join(sources)} are both set, but a run has one source. Keep one."
    if config["matrix"] and config["corrections"]:
        yield "corrections are for images. Leave a matrix's rows out with its column `exclude`."
    annotations = config["annotations"]
    if bool(annotations["ontology"]) != bool(annotations["gaf"]):
        yield "annotations.ontology and annotations.gaf need each other. Set both or neither."
    if config["bdgp"] and bool(config["bdgp"]["ontology"]) != bool(config["bdgp"]["gaf"]):
        yield "bdgp.ontology and bdgp.gaf need each other. Set both to null, or neither."
    if (sweep := config["network"]["lambdas"]) and sweep["start"] > sweep["stop"]:
        yield "network.lambdas.start is above network.lambdas.stop."
    if re.search(r"[{}$`\"'\\]", config["results"]):
        yield "results: the path may not hold braces, quotes, a backslash or $."
    for key, path in user_files(config).items():
        if not os.path.isfile(path):
            yield f'{key}: no file "{path}" (paths are relative to the working directory).'
