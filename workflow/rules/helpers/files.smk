# Annotation files, whether they are given, downloaded or drawn for the demo.


def watched(*keys):
    """Where these annotation files are, with the checksums of those that the user gave."""
    checksums = [checksum(GIVEN_FILES[key]) for key in keys if key in GIVEN_FILES]
    return {key: FILES.get(key) for key in keys} | {"checksums": checksums}


def made(*keys):
    """Those of these annotation files that a job makes, or the receipts of their download."""
    keys = [key for key in keys if key in FILES and key not in GIVEN_FILES]
    return [f"{RECEIPTS}/{key}.tsv" if BDGP else FILES[key] for key in keys]


def patience(wildcards):
    """How patiently to download is no reason to download again, so Snakemake must not see it."""
    return RetryPolicy(*(BDGP.get(key) for key in ("retries", "backoff_seconds", "timeout_seconds")))
