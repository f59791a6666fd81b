"""Every table that a run can write, in the order of the workbook's sheets."""

from embryomap.cocluster.tables import TABLES as DOMAIN_TABLES
from embryomap.enrichment.tables import TABLES as ENRICHMENT_TABLES
from embryomap.io.results.images import EMBRYOS, GENE_NAMES, IMAGES
from embryomap.network.tables import TABLES as NETWORK_TABLES
from embryomap.phenotypes.tables import TABLES as PHENOTYPE_TABLES
from embryomap.reference.tables import TABLES as REFERENCE_TABLES

TABLES = [
    IMAGES,
    EMBRYOS,
    GENE_NAMES,
    *PHENOTYPE_TABLES,
    *DOMAIN_TABLES,
    *NETWORK_TABLES,
    *ENRICHMENT_TABLES,
    *REFERENCE_TABLES,
]
