# The public functions. lazy_loader reads this list when the package is imported, and type
# checkers read it too. A name is public only if it is imported as itself.
from .cocluster.fitting import fit_domains as fit_domains
from .cocluster.naming import name_domains as name_domains
from .enrichment.enriching import enrich as enrich
from .measure.given_matrix import read_matrix as read_matrix
from .measure.one_image import measure_embryos as measure_embryos
from .measure.one_image import measure_image as measure_image
from .network.fitting import fit_network as fit_network
from .phenotypes.boundaries import find_boundaries as find_boundaries
from .phenotypes.comparing import compare_conditions as compare_conditions
from .reference.searching import search as search
from .run import open_run as open_run

__version__: str

def snakefile() -> str: ...
