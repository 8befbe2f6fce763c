// SPDX-License-Identifier: GPL-2.0
/*
 * confine [-r PATH]... [-w PATH]... COMMAND...    it can read, and write, only below these
 * confine -j FOLDER COMMAND...                    FOLDER is its root, and it runs as nobody
 * confine                                         succeeds if the kernel has Landlock
 *
 * Either way the command has no network and cannot reach other processes. No namespace is
 * made, since a container forbids that. The first form needs Landlock, and the second root.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <linux/landlock.h>
#include <seccomp.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define EXIT_SETUP	125
#define NOBODY		65534

/* The rights that every version of Landlock has. */
#define ALL_RIGHTS	((LANDLOCK_ACCESS_FS_MAKE_SYM << 1) - 1)
#define READ_RIGHTS	(LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE | \
			 LANDLOCK_ACCESS_FS_READ_DIR)
#define FILE_RIGHTS	(LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE | \
			 LANDLOCK_ACCESS_FS_WRITE_FILE)

static const char *const denied_calls[] = {
	/* The network. An io_uring can open sockets too. */
	"socket", "io_uring_setup",
	/* Other processes, and what they share. */
	"ptrace", "process_vm_readv", "process_vm_writev", "pidfd_open", "kill", "tkill", "tgkill",
	"rt_sigqueueinfo", "rt_tgsigqueueinfo", "shmget", "shmat", "msgget", "semget", "keyctl",
	/* Changes to a file that Landlock does not look at. */
	"truncate", "chmod", "fchmod", "fchmodat", "fchmodat2", "chown", "fchown", "lchown",
	"fchownat", "setxattr", "lsetxattr", "fsetxattr",
};

static long must(long result, const char *what)
{
	if (result < 0)
		err(EXIT_SETUP, "%s", what);
	return result;
}

static int new_ruleset(void)
{
	struct landlock_ruleset_attr handled = { .handled_access_fs = ALL_RIGHTS };

	return syscall(SYS_landlock_create_ruleset, &handled, sizeof(handled), 0);
}

/* A path that does not exist needs no rule. Systems differ in which of /lib* they have. */
static void allow(int ruleset, const char *path, __u64 rights)
{
	struct landlock_path_beneath_attr rule = { rights, open(path, O_PATH) };
	struct stat status;

	if (rule.parent_fd < 0 && errno == ENOENT)
		return;
	must(fstat(must(rule.parent_fd, path), &status), path);
	if (!S_ISDIR(status.st_mode))
		rule.allowed_access &= FILE_RIGHTS;
	must(syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0), path);
}

/* Root keeps only its way past files' modes, which the allowed paths may need. */
static void drop_capabilities(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];
	__u32 kept;

	must(syscall(SYS_capget, &header, sets), "capget");
	kept = sets[0].permitted & CAP_TO_MASK(CAP_DAC_OVERRIDE);
	memset(sets, 0, sizeof(sets));
	sets[0].permitted = kept;
	sets[0].effective = kept;
	must(syscall(SYS_capset, &header, sets), "capset");
}

/* Returns the words that follow the options. */
static char **restrict_paths(char **word)
{
	int ruleset = must(new_ruleset(), "Landlock");

	for (; word[0] && word[1] && (!strcmp(*word, "-r") || !strcmp(*word, "-w")); word += 2)
		allow(ruleset, word[1], strcmp(*word, "-w") ? READ_RIGHTS : ALL_RIGHTS);
	must(syscall(SYS_landlock_restrict_self, ruleset, 0), "Landlock");
	drop_capabilities();
	return word;
}

static void enter_jail(const char *folder)
{
	must(chroot(folder), folder);
	must(chdir("/"), folder);
	must(setgroups(0, NULL) ?: setgid(NOBODY) ?: setuid(NOBODY), "cannot become nobody");
}

static void deny_calls(void)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
	int error = filter ? 0 : -ENOMEM;

	for (size_t i = 0; i < sizeof(denied_calls) / sizeof(*denied_calls) && !error; i++) {
		int number = seccomp_syscall_resolve_name(denied_calls[i]);

		/* Not every architecture has every call. */
		if (number >= 0)
			error = seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), number, 0);
	}
	errno = -(error ?: seccomp_load(filter));
	must(-errno, "seccomp");
}

int main(int argc, char **argv)
{
	char **command = argv + 3;

	if (argc == 1)
		return new_ruleset() < 0;
	must(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "prctl");
	if (argc > 2 && !strcmp(argv[1], "-j"))
		enter_jail(argv[2]);
	else
		command = restrict_paths(argv + 1);
	if (!*command)
		errx(EXIT_SETUP, "no command was given");
	deny_calls();
	closefrom(STDERR_FILENO + 1);
	execvp(*command, command);
	err(EXIT_SETUP, "%s", *command);
}
