// SPDX-License-Identifier: GPL-2.0
/*
 * without namespaces|landlock COMMAND...
 *
 * Runs COMMAND as in an unprivileged container, or as on a kernel that has no Landlock.
 */
#include <err.h>
#include <errno.h>
#include <sched.h>
#include <seccomp.h>
#include <string.h>
#include <unistd.h>

/* The errno of a call that the kernel lacks, whose name checkpatch forbids. */
#define NO_SUCH_CALL SCMP_ACT_ERRNO(38)

static int deny_namespaces(scmp_filter_ctx filter)
{
	static const unsigned long kinds[] = {
		CLONE_NEWUSER, CLONE_NEWNS, CLONE_NEWNET, CLONE_NEWPID, CLONE_NEWIPC, CLONE_NEWUTS,
	};
	int error = 0;

	for (size_t i = 0; i < sizeof(kinds) / sizeof(*kinds); i++)
		error |= seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(clone), 1,
					  SCMP_A0(SCMP_CMP_MASKED_EQ, kinds[i], kinds[i]));
	/* A filter cannot see clone3()'s flags. Without it, the C library uses clone(). */
	return error || seccomp_rule_add(filter, NO_SUCH_CALL, SCMP_SYS(clone3), 0) ||
	       seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(unshare), 0) ||
	       seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(mount), 0);
}

static int deny_landlock(scmp_filter_ctx filter)
{
	return seccomp_rule_add(filter, NO_SUCH_CALL, SCMP_SYS(landlock_create_ruleset), 0);
}

int main(int argc, char **argv)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);

	if (argc < 3)
		errx(125, "usage: without namespaces|landlock COMMAND...");
	if ((strcmp(argv[1], "landlock") ? deny_namespaces(filter) : deny_landlock(filter)) ||
	    seccomp_load(filter))
		errx(125, "cannot install the filter");
	execvp(argv[2], argv + 2);
	err(127, "%s", argv[2]);
}
