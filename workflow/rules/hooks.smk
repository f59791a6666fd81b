# Where the lock, the ledger and the warm start take hold of Snakemake. No other file reaches in.
#
# Snakemake judges by dates and by `.snakemake/`, which a copy leaves behind. Its `onstart` comes
# after that judgement, and users can replace or skip it. So we wrap its methods instead.

import atexit
import math

from snakemake.io import is_flagged
from snakemake.jobs import Job
from snakemake.script import PythonScript
from snakemake.settings.types import RerunTrigger


def wraps(owner, name):
    """Replace a method with the decorated function, which gets the original first."""
    original = getattr(owner, name)
    return lambda new: setattr(owner, name, lambda *args, **named: new(original, *args, **named))


def own(jobs):
    members = (member for job in jobs for member in (job if job.is_group() else [job]))
    return [job for job in members if is_own_rule(job.rule)]


def own_outputs(jobs):
    return [str(path) for job in own(jobs) for path in job.output]


def facts(job):
    """What the ledger asks about a job."""
    params = {name: value for name, value in job.params.items() if not isinstance(value, RetryPolicy)}
    return list(map(str, job.output)), list(map(str, job.input)), repr(params)


def judge_by_the_ledger(dag, persistence):
    settings = workflow.dag_settings
    settings.rerun_triggers = {*settings.rerun_triggers, RerunTrigger.PARAMS}
    settings.force_incomplete = True  # Snakemake's marks on unfinished files outlive a kill.

    @wraps(dag, "update_needrun")
    async def refuse_foreign_files(update_needrun, **named):
        if workflow.executor_plugin:  # --summary, --dag and the like only look.
            checked(ledger().refuse_foreign, own_outputs(dag.jobs))
        await update_needrun(**named)

    @wraps(persistence, "has_metadata")
    def needs_no_metadata(has_metadata, job):
        return is_own_rule(job.rule) or has_metadata(job)

    @wraps(persistence, "has_outdated_metadata")
    def ignore_age_of_metadata(is_outdated, job):
        return not is_own_rule(job.rule) and is_outdated(job)

    @wraps(persistence, "params_changed")
    def why_stale(params_changed, job, **named):
        if is_own_rule(job.rule):
            return job.output and ledger().why_stale(*facts(job))
        return params_changed(job, **named)

    @wraps(dag, "clean")
    async def lock_before_deleting(clean, **named):
        if not named["dryrun"]:
            checked(hold_lock, os.environ[LOCK_VARIABLE])
        if not named["only_temp"]:
            checked(ledger().refuse_foreign, own_outputs(dag.jobs))
        await clean(**named)


def ignore_dates():
    @wraps(Job, "outputs_older_than_script_or_notebook")
    async def of_scripts(older_outputs, job):
        if not is_own_rule(job.rule):
            async for path in older_outputs(job):
                yield path

    oldest_output = Job.output_mintime.fget

    async def of_inputs(job):
        """The ledger knows nothing of an input that a user's rule makes."""
        is_on_record = all(is_own_rule(each.rule) for each in [job, *job.dag.dependencies[job]])
        return math.inf if is_on_record else await oldest_output(job)

    Job.output_mintime = property(of_inputs)


def keep_the_ledger(dag):
    ledger().compact()
    atexit.register(ledger().close)
    atexit.register(CHECKSUMS.save)

    @wraps(dag, "register_running")
    def record_start(register_running, jobs):
        checked(ledger().begin, own_outputs(jobs))
        register_running(jobs)

    @wraps(dag, "finish")
    async def record_success(finish, job, **named):
        for member in own([job]):
            ledger().finish(*facts(member))
        return await finish(job, **named)


def refuse_stale_report(dag):
    """`--report` takes whatever is on disk, and sets it beside the current config."""
    shown = (path for job in own(dag.needrun_jobs()) for path in job.output)
    if stale := sorted(path for path in shown if is_flagged(path, "report")):
        raise WorkflowError(
            f"{stale[0]} is missing or out of date. Run the workflow before --report."
        )


def start_scripts_warm():
    @wraps(PythonScript, "execute_script")
    def from_the_warm_process(execute_script, script, path, **named):
        is_own = (
            Path(script.path.get_path_or_uri(secret_free=True)).resolve().is_relative_to(WORKFLOW)
        )
        if is_own and not (script.conda_env or script.container_img or script.env_modules):
            WARM_START.run(path)
        else:
            execute_script(script, path, **named)


def install_hooks():
    ignore_dates()
    if WARM_START:
        start_scripts_warm()

    @wraps(workflow, "create_report")
    def report_what_is_fresh(create_report, *args, **named):
        # The report may be asked for without the run's --software-deployment-method.
        workflow.dag_settings.rerun_triggers = set()

        @wraps(workflow, "_build_dag")
        def build_and_check(build_dag):
            build_dag()
            if not workflow.executor_plugin:  # With --report-after-run, the run has seen to it.
                refuse_stale_report(workflow.dag)

        create_report(*args, **named)

    @wraps(workflow, "_build_dag")
    def build_with_hooks(build_dag):
        writes = workflow.executor_plugin and not workflow.dryrun
        runs_jobs = writes and not workflow.touch
        if writes:
            checked(hold_lock, os.environ[LOCK_VARIABLE])
            workflow.persistence.lock = workflow.persistence.noop  # It would outlive a kill.
        if runs_jobs:
            keep_the_ledger(workflow.dag)
        judge_by_the_ledger(workflow.dag, workflow.persistence)
        build_dag()
        if runs_jobs:
            CHECKSUMS.save()  # A job on a cluster plans again, and should find them.


def quieten_scheduler():
    """Drop the default limit of 100 jobs a second from a local run, which never reaches it.

    To keep to a limit, Snakemake 9 starts one more endless timer for each job that ends. After
    some hundred jobs, they take a whole core.
    """
    limiter = getattr(workflow.scheduler, "job_rate_limiter", None)
    if workflow.local_exec and limiter and (limiter.max_jobs, limiter.timespan) == (100, 1):
        workflow.scheduler.job_rate_limiter = None


refuse_overwriting_inputs()
if workflow.is_main_process:
    install_hooks()


onstart:
    quieten_scheduler()


onsuccess:
    announce_results()
