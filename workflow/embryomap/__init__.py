"""Expression domains and gene networks from in situ hybridization images of fly embryos.

The public functions are listed in `__init__.pyi`. Each is imported when it is first used, so that a
job loads only the libraries that it needs.
"""

from pathlib import Path

import lazy_loader

__version__ = "0.3.0"
__getattr__, _, __all__ = lazy_loader.attach_stub(__name__, __file__)
__all__ += ["snakefile"]


def __dir__() -> list[str]:
    return __all__


def snakefile() -> str:
    """Return the path of the workflow's Snakefile.

    Returns
    -------
    str
        An absolute path, inside the checkout or beside the installed library.

    Examples
    --------
    A project's own Snakefile runs the workflow with::

        from embryomap import snakefile

        include: snakefile()
    """
    library = Path(__file__).resolve().parent
    installed = library.with_name("embryomap_workflow")
    folder = installed if installed.is_dir() else library.parents[1]
    return str(folder / "Snakefile")
