// SPDX-License-Identifier: GPL-2.0
/* Preloaded into the tool, it raises $SIGNAL when an output is written but not yet in place. */
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

int fsync(int fd __attribute__((unused)))
{
	return raise(atoi(getenv("SIGNAL")));
}
