eros-plugins(8) "slurm-eros"

# NAME

eros-plugins - the Slurm plugins of slurm-eros, and how a site's policy binds a job

# DESCRIPTION

*eros-enable*(1) adds these plugins to Slurm. None takes arguments.

*job_submit/eros*
	In slurmctld, it reads each batch job's script once. If the job has *#EROS*
	lines or a _.eros_, it chooses a variant and shapes the job for it. Jobs of
	*srun*, *salloc* and *scrontab* have no such lines.

*job_submit/eros_first*
	It stands before the site's own submit plugins, and gives the job the shape
	of a permitted variant before they see it.

*node_features/eros*
	In slurmctld, it keeps the nodes' features, such as *power_on*.

*spank/eros*
	In *sbatch*, it reads _.eros_ with the user's rights. On another host than
	the controller, it also asks *erosd*(8) about the submit directory. In
	slurmstepd, it gives each step of an *#EROS* job a mount namespace with the
	project at its own path. The node's kernel needs overlayfs for that, which
	every distribution's has.

# THE SPANK PLUGIN

Slurm loads *spank/eros* into *sbatch*, *salloc*, *srun*, slurmd and
slurmstepd. All but slurmd read _plugstack.conf_ each time that they start, so a
new plugin applies from the next step on. Unlike the other plugins, it may have
been built for another micro release of Slurm.

Keep its line *optional*. If a *required* plugin cannot be loaded, slurmd does
not start and *sbatch* submits nothing. If an optional one cannot,
*eros-doctor*(1) names the host, and only this is lost:

On a node
	Tasks keep their normal priority. Plain jobs see every home, and show as
	ended before they are requeued. An *#EROS* job runs in its scratch folder
	with a note in its log, and one with a cached environment fails.

Where *sbatch* runs
	It prints an error, and goes on without reading _.eros_.

# SITE POLICY

_policy.md_ in the manual has the usual cases.

## Submit plugins

The site's plugins judge each variant on a copy of the job. They are called up
to twice for each variant, and some calls see the changes of an earlier one.
Slurm's *throttle*, *logging* and *pbs* are called only once, for the job. A
rule that you change binds only new jobs.

Thanks to *eros_first*, a variant's *--time* satisfies a rule that demands a
time. Without *eros_first* the variants are still judged, but the job's
*#SBATCH* options must also pass alone. A plugin that is listed after *eros*
sees the rewritten script and the node's paths.

If Slurm refuses a later change of variant, *eros-why*(1) gives Slurm's reason,
and *erosd* tries that variant again after ten minutes.

## Limits

With *AccountingStorageEnforce=limits*, a variant is passed over if it alone
exceeds *GrpTRES*, *MaxTRESPerAccount*, *MaxTRESPerUser*, *MaxTRESPerJob*,
*MaxTRESPerNode*, *MaxTRESMinsPerJob* or *MaxWall*, or falls short of
*MinTRESPerJob*. The job's QOS, its partition's QOS and its associations count
in Slurm's order. A variant without *--time* gets no more time than they allow.

*erosd* reads the limits for each new job, and every 10 s while it has jobs. It
counts nodes, CPUs, GPUs and the memory that a variant names. For billing, whole
cores and default memory it goes by Slurm's reason, which tells only of limits
for one job or node.

*DenyOnLimit* would reject a job for its first variant. So where limits are
enforced, a job of several variants is submitted with the least of each resource
among them, and *erosd* shapes it about a second later. It is rejected only if
even that least is over a limit. There are two exceptions:

- The job asks for a GPU if any variant does. A user who may have none must
  leave such variants out with *EROS_VARIANTS*.
- A job with *--deadline* cannot wait for *erosd*, and is submitted in its best
  variant.

## Reservations

A reservation with *FLEX* or *ANY_NODES* does not restrict its jobs' variants.
Magnetic and floating reservations, and those of single cores, are left to
Slurm. *#EROS* jobs cannot use one with *flags=maint*.

## Accounting

No release of Slurm recomputes a job's billing after a requeue. So the plugin
unsets that one number in slurmctld's private record of the job. If the record
does not have the expected layout, it logs an error and changes nothing. If
Slurm restarts a job while *erosd* is down, that attempt is billed at the rate
of the one before.

Slurm hashes a script before any plugin sees it. With
*AccountingStoreFlags=job_script*, jobs with the same script are therefore
likely to share one stored copy, whose *#eros-record* line is the first job's.

# NOTES

slurmctld forgets our features when it restarts. Until *erosd* has caught up, a
job is accepted without its constraint and waits for *erosd*. A job with
*--deadline* cannot wait, and Slurm may refuse it.

A job without *#EROS* lines is changed only if an *#EROS* job has submitted it.
It then loses *SLURM_EROS_ATTEMPT* and our *SLURM_TASK_PROLOG*.

*node_features/eros* merges every node's features. To take one away with
*scontrol update*, give both *AvailableFeatures* and *ActiveFeatures*.

On releases that leave a requeue half done, the plugin finishes it with
*batch_requeue_fini()*. That is the only private function of slurmctld that it
calls.

# LIMITS

The time to plan a job grows in proportion to the nodes, and the limits in
*eros-job*(7) bound it. The costliest known jobs need under 256 KiB of stack,
where a thread of slurmctld has 1 MiB. Host ranges are expanded by Slurm's own
code, as for any job.

The plugin keeps _eros.conf_ and what *erosd* has told it for up to a second. A
node's features may have 2,047 characters.

*JobSubmitPlugins* may list 16 plugins of the site's own. With more, submissions
are refused with a message that says so.

sbatch reads up to 4 KiB of *erosd*'s reply about the submit directory.

# SEE ALSO

*eros-enable*(1), *erosd*(8), *slurm.conf*(5), *spank*(8)
