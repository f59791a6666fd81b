"""Train the networks of pose and of stage, and write them into the package.

    python -m training.anatomy ../shared/data

They learn from BDGP's embryos (Tomancak et al. 2002, 2007; Hammonds et al. 2013), as FlyExpress
standardised them (Kumar et al. 2011). The views are FlyIT's. The exact stages are from
coderxiang/DLTest on GitHub, and appear to be those of Yuan et al. 2014.
"""

import argparse
from pathlib import Path

from embryomap.imaging.anatomy import VIEW
from training.anatomy.examples import read_examples
from training.anatomy.fitting import fit_pose, fit_stage
from training.fitting import export


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    examples = read_examples(arguments.data)
    export(fit_pose(examples, arguments.seed), "pose", (2, *VIEW))
    export(fit_stage(examples, arguments.seed), "stage", (2, *VIEW))


if __name__ == "__main__":
    main()
