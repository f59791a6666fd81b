"""Measure stripes along the egg's axes, and compare each condition with the control.

`boundaries` finds each embryo's stripes (`stripes`) or its gradient (`gradients`), and decides
which is which (`stripe_matching`, `stripe_naming`). It counts who shows each (`stripe_counts`),
says how much they vary (`precision`), and tests whether they have moved (`shifts`).

`comparing` takes each gene's embryos (`groups`) and describes each by position and shape
(`registration`, `traits`). It then asks three questions: whether the pattern differs (`verdicts`,
`difference`), whether the level differs (`levels`), and which embryos are abnormal (`abnormality`).

`findings` puts the answers of both into sentences.
"""
