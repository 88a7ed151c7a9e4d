eros-doctor(1) "slurm-eros"

# NAME

eros-doctor - find what is wrong with the cluster, and name the fix

# SYNOPSIS

*eros doctor* [*--json*]

# DESCRIPTION

Examines the controller and every node that is on; see *CHECKS*.

Anyone can run it on any host. It changes nothing, wakes no node and disturbs
no job. If *erosd*(8) cannot be reached, it examines the host that it runs on,
and skips the checks that need two hosts.

Each check is *ok*, or has warnings (*warn*) or failures (*FAIL*), each with
its fix. A check that had no host to look at is *skipped*.

erosd puts the doctor's questions into its reply to each node's heartbeat, and
waits up to 8 s for the answers. A node is asked at most once a second, and the
doctor costs nothing between runs.

A node with another munge key, or with a clock that is over five minutes off, is
never heard. The doctor knows it by the address of its refused requests in the last
minute. *eros-why*(1) names such a clock too, if the running erosd has heard that node
before.

# OPTIONS

*--json*
	Print the report as JSON.

# CHECKS

*eros.conf*
	Fails if the file cannot be read, if slurm-eros is disabled, or if users could
	take *Port* or *PeerPort*. Warns if a host's copy differs.

*daemons*
	Fails if erosd, slurmctld or a slurmd is down or, on a node, its agent. Warns if
	an agent was never heard, or is too old to answer.

*install*
	Fails if a node lacks the launcher or room for scratch, or if users can write to
	or replace *StateDir*, *ScratchDir* or *RunDir*. Warns if the hosts have
	different releases.

*state*
	Warns while a damaged database or file lies set aside in *StateDir*; see DAMAGE
	in *erosd*(8).

*plugins*
	Fails if one is missing or was built for another Slurm than the one installed,
	if plugstack.conf does not list spank_eros.so exactly once, or if a node's kernel
	lacks overlayfs. Warns if plugstack.conf has it as *required*.

*slurm.conf*
	Fails if our plugins, *select/cons_tres*, *GresTypes=gpu* or a node is missing,
	or if Slurm rejects a node's registration. Fails too for *ReturnToService=2*,
	for *JobRequeue=0*, and for a *SuspendTime* that would power a desktop off.

	Warns if *ResumeTimeout* is too short, *nohold_on_prolog_fail* is missing, a card
	has no *Gres*, or there is a backup controller.

*munge*
	Fails if a node has another key, or munged does not work here. Warns of refused
	requests from an unknown address.

*clocks*
	Fails if a clock is over 60 s from the controller's, and warns at over 10 s.

*users*
	Fails if a user has another id on a node, and warns if they have no account there.

*network*
	Fails if a node cannot reach erosd or slurmctld, or the controller cannot reach
	its slurmd. Warns if a node reaches erosd only by another path.

*driver*
	Fails if NVML fails or finds too few cards. Warns if the card is a placeholder, or
	the driver lacks CUDA 12.8.

*self-test*
	Fails if the GPU's last test failed. Warns if a card is never tested, or has not
	been yet.

*workloads*
	On a node with a card, warns if *eros-kg*(1) was built without CUDA, or lacks cuBLAS
	or a new enough driver.

*desktop*
	Warns if NetworkManager will drop every link as a suspend begins, or if the node
	runs under WSL2.

*wake*
	Fails if no network card has the *Mac*, Wake-on-LAN is off, a sender is not on the
	node's LAN, no relay is on, the program of *WakeCommand* is missing, or the last
	wake failed. Warns if waking is off, or the card's driver does not offer it.

# LIMITS

- It does not examine nodes that are off. Its last line names them.
- It compares up to 500 accounts: yours, SlurmUser's, those with jobs, and those that
  the controller can list with an id from 1000 and a login shell.
- It tries the ports of slurmctld and slurmd with empty connections, which those daemons
  log as errors. It does not try srun's ports, or connections between nodes.
- It does not look at a partition's own *SuspendTime*.
- It sends no magic packet. Only *eros wake --wait* _NODE_ shows that the firmware obeys one.
- The nodes' answers hold their addresses and MACs. Any user can ask for them, whatever
  *PrivateData* says.

# EXIT STATUS

1 if there is a failure. Warnings, such as a placeholder GPU or waking that is
off, leave it 0.

# SEE ALSO

*eros*(1), *eros-enable*(1), *eros-status*(1), *eros.conf*(5)
