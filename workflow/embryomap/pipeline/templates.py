"""A dataset's template, from its embryos."""

from collections.abc import Mapping

from embryomap.imaging.embryo import Embryo, Finding
from embryomap.mesh.ellipse import average_aspect
from embryomap.mesh.meshing import mesh_ellipse
from embryomap.mesh.template import TYPICAL_ASPECT, Template


def average_template(findings: Mapping[str, Finding], triangles: int) -> Template:
    ellipses = [found.ellipse for found in findings.values() if isinstance(found, Embryo)]
    # Rounded, so that one more image seldom moves the triangles.
    return mesh_ellipse(
        round(average_aspect(ellipses), 2) if ellipses else TYPICAL_ASPECT, triangles
    )
