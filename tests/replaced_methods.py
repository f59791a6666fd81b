"""Find the methods and functions of Snakemake that code from elsewhere has replaced."""

import gc
from collections.abc import Mapping
from types import FunctionType, ModuleType


def replaced_by_code_in(*folders):
    """Name each one, whether it was replaced on a module, a class or a single object."""
    names = []
    for owner in gc.get_objects():
        kind = owner if issubclass(type(owner), type) else type(owner)
        is_module = kind is ModuleType and owner is not ModuleType
        home = vars(owner).get("__name__") if is_module else kind.__module__
        if not str(home).startswith("snakemake") or not isinstance(
            getattr(owner, "__dict__", 0), Mapping
        ):
            continue
        for name, value in list(vars(owner).items()):
            function = value.fget if isinstance(value, property) else value
            # Objects may hold our functions as data, as a rule holds its input functions.
            is_method = is_module or hasattr(kind, name)
            if is_method and isinstance(function, FunctionType):
                source = function.__code__.co_filename
                if source.startswith(folders) and "snakemake_logger_plugin" not in source:
                    names.append(f"{kind.__name__}.{name}")
    return names
