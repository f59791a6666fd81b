# The results folder: who may write to it, which of its files are ours, and which are stale.

from embryomap.study.ledger import Ledger
from embryomap.study.leftovers import find_leftovers
from embryomap.study.lock import LOCK_VARIABLE, hold_lock

os.environ.update({LOCK_VARIABLE: os.path.abspath(f"{WORK}/lock")})


@functools.cache
def ledger():
    return checked(Ledger, RESULTS, CHECKSUMS, is_output)


@functools.cache
def is_own_rule(rule):
    """A Snakefile that includes this one may add rules, which are left to Snakemake."""
    return Path(str(rule.snakefile)).resolve().parent == WORKFLOW / "rules"


def is_output(path):
    return any(rule.is_producer(path) for rule in filter(is_own_rule, workflow.rules))


def leftovers(wildcards):
    """Results of earlier configs, as far as they are on record and unchanged."""
    kept = [*all_results(wildcards), *rules.write_manifest.output, *user_files(SETTINGS).values()]
    return find_leftovers(RESULTS, ledger().own_files(), kept)


def refuse_overwriting_inputs():
    """Snakemake deletes a job's outputs before it runs, so no input may be one."""
    for key, path in user_files(SETTINGS).items():
        parts = Path(os.path.relpath(os.path.realpath(path), os.path.realpath(RESULTS))).parts
        is_rewritten = len(parts) == 1 or parts[1] in GRIDS
        if is_rewritten and is_output("/".join([RESULTS, *parts])):
            raise WorkflowError(
                f"config: {key}: this run would overwrite {path}. "
                "Copy it out of the results folder, or set `results` to another."
            )


def announce_results():
    """Only from tables that this run has brought up to date."""
    reached = {str(path) for job in workflow.dag.jobs for path in job.output if not workflow.touch}
    is_planned = not BDGP or str(rules.download_image_list.output[0]) in reached
    for outputs, sentences in ANNOUNCEMENTS if is_planned else ():
        if reached.issuperset(for_study(*outputs)):
            for sentence in sentences():
                logger.info(sentence)
    if names := leftovers(None):
        Path(WORK, "leftovers.txt").write_text("".join(f"{name}\n" for name in names))
        logger.info(
            f"{len(names)} files are left over from earlier configs or `reproduce`, such as {names[0]}. "
            f"{WORK}/leftovers.txt names them, and the target remove_leftovers deletes them."
        )
    else:
        Path(WORK, "leftovers.txt").unlink(missing_ok=True)
