"""The config as users write it: checking it, filling in what it leaves out, and writing one.

The schema and the commented config.yaml are both made from the classes in `embryomap.settings`.
"""

import copy
import difflib
import math
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import MISSING, Field, fields, is_dataclass
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, get_args, get_origin

import yaml
from jsonschema import Draft202012Validator, ValidationError
from jsonschema.exceptions import best_match

from embryomap.demo.design import CONTROL as DEMO_CONTROL
from embryomap.errors import raise_problems
from embryomap.io.sheets.corrections import USUAL_FILE
from embryomap.io.sheets.labels import STATEMENTS, parse_statement
from embryomap.settings import SOURCES, Config, Settings

Schema = dict[str, Any]

JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", NoneType: "null"}
NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
NULL_AS_TEXT = ("", "null", "~")  # Snakemake's --config passes these on as text.
HEADER = """\
# Every setting, at its default. Paths are relative to the working directory.
# docs/config.md has the details.

# Set at most one source: samples, matrix or bdgp. With none, the synthetic demo runs.
"""


def resolve_config(given: Mapping[str, Any]) -> Config:
    """Check a user's config, and return it as nested dicts that hold every setting.

    An InputError lists all that is wrong. The files that the config names need not exist yet,
    since a rule of the user's may make them. `missing_files` looks for those.
    """
    schema = config_schema()
    config: Config = _conform(given, schema)
    _respell_statements(config)
    errors = sorted(Draft202012Validator(schema).iter_errors(config), key=lambda e: str(e.path))
    raise_problems([f"config: {text}" for error in errors for text in _explain(error)])
    raise_problems([f"config: {text}" for text in _contradictions(config)])

    is_demo = all(config[source] is None for source in SOURCES)
    if is_demo and not config["control"]:
        config["control"] = DEMO_CONTROL
    if not config["corrections"]:
        config["corrections"] = _usual_corrections(config)
    config["results"] = os.path.normpath(config["results"])
    return config


def as_typed(
    given: Mapping[str, Any], paths: Iterable[str | Path], assignments: Iterable[str] = ()
) -> Config:
    """Return the config with each name as it was typed, where YAML has taken it for a number.

    `control: 1.10` would otherwise pick the condition 1.1. `paths` are the config files, and
    `assignments` are the command line's `key=value`, both in the order in which they apply.
    """
    typed = [yaml.load(Path(path).read_bytes(), yaml.BaseLoader) for path in paths]
    typed += [dict([text.split("=", 1)]) for text in assignments]
    config = dict(given)
    for texts in reversed(typed):  # A name that is already text is left alone, so the last wins.
        config = _with_texts(config, texts, config_schema())
    return config


def _with_texts(value: Any, text: Any, schema: Schema) -> Any:
    """Put `text`, the same YAML read as text alone, in place of numbers that should be names."""
    if isinstance(value, Mapping) and isinstance(text, Mapping):
        known = schema.get("properties", {})
        return {k: _with_texts(v, text.get(k), known.get(k, {})) for k, v in value.items()}
    items = schema.get("items", schema)
    if isinstance(value, list) and isinstance(text, list) and len(value) == len(text):
        return [_with_texts(item, own, items) for item, own in zip(value, text, strict=True)]
    is_misread = "string" in items.get("type", ()) and type(value) in (int, float)
    if is_misread and isinstance(text, str) and _reads_as(text, value):
        return text
    return value


def _reads_as(text: str, number: float) -> bool:
    """Tell whether YAML, or else Python as on the command line, reads the text as this number."""
    if not re.fullmatch(r"[-+.\d][\w.:+-]*", text):
        return False
    return yaml.safe_load(text) == number or (
        bool(NUMBER.fullmatch(text)) and float(text) == number
    )


def refuse_repeated_keys(paths: Iterable[str | Path]) -> None:
    """Refuse config files that set a key twice, since YAML would silently keep only the last."""
    problems = []
    for path in dict.fromkeys(map(str, paths)):
        nodes = [yaml.compose(Path(path).read_bytes(), yaml.SafeLoader)]
        while nodes:
            node = nodes.pop()
            if not isinstance(node, yaml.MappingNode):
                continue
            seen = []
            for key, value in node.value:
                if key.value in seen:
                    line = key.start_mark.line + 1
                    problems.append(f'{path}, line {line}: "{key.value}" is set twice. Keep one.')
                seen.append(key.value)
                nodes.append(value)
    raise_problems(problems)


def user_files(config: Config) -> dict[str, str]:
    """Return the paths of the files that the config names, by keys such as "mesh.template"."""
    matrix = config["matrix"] or {}
    files = {
        "samples": config["samples"],
        "corrections": config["corrections"],
        "mesh.template": config["mesh"]["template"],
        **{f"annotations.{key}": path for key, path in config["annotations"].items()},
        "matrix.values": matrix.get("values"),
        "matrix.locations": matrix.get("locations"),
        "timecourse": config["timecourse"],
    }
    return {key: path for key, path in files.items() if path}


def missing_files(config: Config) -> dict[str, str]:
    """Return each path that the config names but that is not a file, with a message for users."""
    return {
        path: f'config: {key}: no file "{path}" (paths are relative to the working directory).'
        for key, path in user_files(config).items()
        if not os.path.isfile(path)
    }


def config_schema(section: Any = Settings) -> Schema:
    """Return the JSON Schema of the whole config, or of one settings class."""
    properties, required = {}, []
    for setting in fields(section):
        schema = _type_schema(setting.type, setting.metadata["bounds"])
        if setting.default is not MISSING:
            schema["default"] = _plain_default(setting)
        elif setting.default_factory is MISSING:
            required.append(_key(setting))
        properties[_key(setting)] = schema
    return {
        "type": "object",
        "additionalProperties": False,
        "required": required,
        "properties": properties,
    }


def config_text(values: Mapping[str, Any] | None = None) -> str:
    """Return a config.yaml that lists and describes every setting.

    Settings are at their defaults, except those in `values`, which is nested like a config.
    """
    return HEADER + "".join(f"{line}\n" for line in _yaml_lines(Settings, values or {}))


def _key(setting: Field[Any]) -> str:
    """Return a field's key in the config. The field `lambda_` is the key `lambda`."""
    return setting.name.removesuffix("_")


def _plain_default(setting: Field[Any]) -> Any:
    """Return a field's default as YAML would give it, with a list in place of a tuple."""
    if setting.default_factory is not MISSING:
        return setting.default_factory()
    if isinstance(setting.default, tuple):
        return list(setting.default)
    return setting.default


def _type_schema(annotation: Any, bounds: Mapping[str, Any]) -> Schema:
    """Translate a field's type and bounds into JSON Schema."""
    if isinstance(annotation, UnionType):
        choices = get_args(annotation)
        types = [_type_schema(choice, {})["type"] for choice in choices]
        return _type_schema(choices[0], bounds) | {"type": types}
    if is_dataclass(annotation):
        return config_schema(annotation)
    if get_origin(annotation) is tuple:
        items = _type_schema(get_args(annotation)[0], bounds.get("items", {}))
        return {"type": "array", **bounds, "items": items}
    if get_origin(annotation) is Mapping:
        return {"type": "object", **bounds}
    if "enum" in bounds:
        return dict(bounds)  # With a type as well, one wrong value would get two messages.
    return {"type": JSON_TYPES[annotation], **bounds}


def _yaml_lines(section: Any, values: Mapping[str, Any]) -> Iterator[str]:
    """Yield a line for each setting of a class, and an indented block for each section in it."""
    follows_block = False
    for setting in fields(section):
        key, comment = _key(setting), setting.metadata["description"]
        # An optional section, such as `matrix`, is spelled out only where it is given.
        is_block = is_dataclass(setting.type) or isinstance(values.get(key), Mapping)
        if is_block or follows_block:
            yield ""
        if is_block:
            kinds = (setting.type, *get_args(setting.type))
            inner = next(kind for kind in kinds if is_dataclass(kind))
            yield f"{key}: # {comment}" if inner is setting.type else f"{key}:"
            yield from (f"  {line}" for line in _yaml_lines(inner, values.get(key, {})))
        else:
            yield f"{key}: {_yaml_value(values.get(key, _plain_default(setting)))} # {comment}"
        follows_block = is_block


def _yaml_value(value: Any) -> str:
    """Return a value as one line of YAML, in quotes if it needs them."""
    # Alone, a value would be dumped as a whole document. In a list it is not.
    listed = yaml.safe_dump([value], default_flow_style=True, width=math.inf, allow_unicode=True)
    return listed.strip().removeprefix("[").removesuffix("]")


def _conform(value: Any, schema: Schema) -> Any:
    """Add the defaults, and read each value as the type that its setting has.

    YAML takes 1e-3 for text and the stage 5 for a number, and users write one gene where a list is
    expected. A value that cannot be converted is left for the schema to refuse.
    """
    types = schema.get("type", [])
    if isinstance(types, str):
        types = [types]
    if value is None and types == ["object"]:
        value = {}
    if isinstance(value, Mapping) and "properties" in schema:
        return _conform_section(value, schema)
    if isinstance(value, str) and "null" in types and value in NULL_AS_TEXT:
        return None
    if "array" in types and value is not None:
        items = value if isinstance(value, list) else [value]
        return [_conform(item, schema["items"]) for item in items]
    if isinstance(value, str) and "boolean" in types:
        return {"true": True, "false": False}.get(value.lower(), value)
    if "number" in types or "integer" in types:
        return _conform_number(value, wants_integer="integer" in types)
    if "string" in types and type(value) in (int, float):
        return str(value)
    return value


def _conform_section(section: Mapping[str, Any], schema: Schema) -> Config:
    known = schema["properties"]
    defaults = {
        key: copy.deepcopy(known[key].get("default"))
        for key in known
        if key not in schema["required"]
    }
    completed = {**defaults, **section}
    return {key: _conform(value, known.get(key, {})) for key, value in completed.items()}


def _conform_number(value: Any, wants_integer: bool) -> Any:
    if isinstance(value, str) and NUMBER.fullmatch(value):
        value = int(value) if value.isdigit() else float(value)
    if isinstance(value, float) and math.isnan(value):
        return str(value)  # NaN would pass every bound. As text, it is refused.
    if isinstance(value, float) and value.is_integer() and wants_integer:
        return int(value)
    return value


def _respell_statements(config: Config) -> None:
    """Accept the spellings that the sample sheet accepts, such as "Brightfield" or "color"."""
    for section in (config["imaging"], config["orientation"]):
        for key in STATEMENTS:
            if isinstance(section, dict) and isinstance(text := section.get(key), str):
                section[key] = parse_statement(key, text) or text


def _explain(error: ValidationError) -> Iterator[str]:
    """Turn an error of the schema into messages that name the setting."""
    error = best_match([error])
    keys = [part for part in error.absolute_path if isinstance(part, str)]
    where = ".".join(keys)
    if error.validator == "additionalProperties":
        known = error.schema["properties"]
        unknown = [str(key) for key in error.instance if key not in known]
        for key in unknown:
            close = difflib.get_close_matches(key.lower(), known, n=1)
            hint = f'Did you mean "{close[0]}"?' if close else f"Known keys: {', '.join(known)}."
            yield f'unknown key "{".".join([*keys, key])}". {hint}'
    elif error.instance is None:
        yield f"{where} is empty. Give it a value, or remove it to get the default."
    elif isinstance(error.instance, bool) and "string" in str(error.validator_value):
        yield f"{where}: YAML read a word such as no or on as {error.instance}. Put it in quotes."
    else:
        yield f"{where}: {error.message}."


def _contradictions(config: Config) -> Iterator[str]:
    """Yield a message for each fault that the schema, which sees one value at a time, misses."""
    sources = [name for name in SOURCES if config[name] is not None]
    if len(sources) > 1:
        yield f"{' and '.join(sources)} are both set, but a run has one source. Keep one."
    if config["matrix"] and config["corrections"]:
        yield "corrections are for images. Leave a matrix's rows out with its column `exclude`."
    annotations, bdgp, sweep = config["annotations"], config["bdgp"], config["network"]["lambdas"]
    if bool(annotations["ontology"]) != bool(annotations["gaf"]):
        yield "annotations.ontology and annotations.gaf need each other. Set both or neither."
    if bdgp and bool(bdgp["ontology"]) != bool(bdgp["gaf"]):
        yield "bdgp.ontology and bdgp.gaf need each other. Set both to null, or neither."
    if sweep and sweep["start"] > sweep["stop"]:
        yield "network.lambdas.start is above network.lambdas.stop."
    if re.search(r"[{}$`\"'\\]", config["results"]):
        yield "results: the path may not hold braces, quotes, a backslash or $."


def _usual_corrections(config: Config) -> str | None:
    """Return corrections.tsv if the working directory has it, and it can apply to this study."""
    if config["matrix"] or not os.path.isfile(USUAL_FILE):
        return None
    if config["samples"] and os.path.realpath(config["samples"]) == os.path.realpath(USUAL_FILE):
        return None  # It is the sample sheet that has this name.
    return USUAL_FILE
