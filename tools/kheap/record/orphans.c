// SPDX-License-Identifier: GPL-2.0
#include <glib.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "orphans.h"

/* A shell may have left us children of its own, as for `2> >(tee log)`. */
static GStrv older_children;

static GStrv list_children(void)
{
	g_autofree char *pids = NULL;

	g_file_get_contents("/proc/thread-self/children", &pids, NULL, NULL);
	return g_strsplit(pids ? g_strstrip(pids) : "", " ", 0);
}

void orphans_adopt(void)
{
	older_children = list_children();
	prctl(PR_SET_CHILD_SUBREAPER, 1UL);
}

pid_t orphans_find_running(void)
{
	/* An orphan that has ended may have left us one more, so the list is read again. */
	for (;;) {
		g_auto(GStrv) children = list_children();
		char **child = children;

		while (*child && g_strv_contains((const char * const *)older_children, *child))
			child++;
		if (!*child)
			return 0;
		if (waitpid(atoi(*child), NULL, WNOHANG) <= 0)
			return atoi(*child);
	}
}
