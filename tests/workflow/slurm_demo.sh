#!/usr/bin/env bash
# Run the demo through a real one-node SLURM, and compare its tables with those of a local run.
#
# Needs root, the project's environment on PATH, and Debian's slurmctld, slurmd, slurm-client,
# munge and iproute2. Everything happens in new mount, network, host-name and process namespaces:
# an existing SLURM is neither seen nor touched, and the daemons die with the script.
set -euo pipefail

if [[ $$ != 1 ]]; then
    exec unshare --mount --net --uts --pid --fork --kill-child --mount-proc bash "$0" "$@"
fi

project=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset "${!SLURM_@}" "${!SBATCH_@}"
hostname localhost
ip link set lo up
# SLURM resolves even 127.0.0.1 only on a host that has one more address.
ip address add 127.0.0.2/8 dev lo
for private in /etc/slurm /etc/munge /run /var/lib/munge /var/log/munge; do
    mount -t tmpfs -o mode=755 tmpfs "$private"
done

mkdir /run/munge "$scratch"/{state,spool,cluster,local}
mungekey --create
munged --force
cat > /etc/slurm/slurm.conf <<EOF
ClusterName=embryomap
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
StateSaveLocation=$scratch/state
SlurmdSpoolDir=$scratch/spool
SlurmctldLogFile=$scratch/slurmctld.log
SlurmdLogFile=$scratch/slurmd.log
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
MinJobAge=43200
NodeName=localhost NodeAddr=127.0.0.1 CPUs=$(nproc) RealMemory=8000
PartitionName=main Nodes=localhost Default=YES State=UP
EOF
slurmctld
slurmd
for _ in $(seq 30); do
    [[ $(sinfo --noheader --format %t) == idle ]] && break
    sleep 1
done
[[ $(sinfo --noheader --format %t) == idle ]] || { tail "$scratch"/*.log; exit 1; }

on_cluster() {
    snakemake --snakefile "$project/Snakefile" --directory "$scratch/cluster" \
        --profile "$project/workflow/profiles/slurm" --slurm-status-command squeue \
        --slurm-init-seconds-before-status-checks 3 --seconds-between-status-checks 3 "$@"
}
on_cluster "$@"
snakemake --snakefile "$project/Snakefile" --directory "$scratch/local" --cores all "$@"

submitted=$(squeue --noheader --states COMPLETED | wc -l)
[[ $submitted -gt 0 ]]
diff "$scratch"/{cluster,local}/results/manifest.tsv
echo "$submitted SLURM jobs gave the same $(($(wc -l < "$scratch/local/results/manifest.tsv") - 1)) files as a local run."

# The config is edited while a job waits in the queue, and the edit is undone afterwards.
config=$scratch/cluster/config.yaml
echo "coclustering: {clusters: [5]}" > "$config"
scontrol update PartitionName=main State=DOWN
on_cluster coclusters --retries 0 &
until [[ $(squeue --noheader --states PENDING) ]]; do sleep 1; done
echo "{coclustering: {clusters: [5]}, seed: 99}" > "$config"
scontrol update PartitionName=main State=UP
if wait $!; then echo "A job used the edited config." && exit 1; fi
grep --recursive --quiet "has changed since this run began" "$scratch/cluster/.snakemake/slurm_logs"
[[ -z $(find "$scratch/cluster/results" -path "*/k5/*" -type f) ]]
echo "The job refused a config that was edited during the run, and wrote nothing."
