/* SPDX-License-Identifier: GPL-2.0 */
/* Finding the processes that a program leaves running, as a daemon does. */
#ifndef KHEAP_RECORD_ORPHANS_H
#define KHEAP_RECORD_ORPHANS_H

#include <sys/types.h>

/* Has a descendant become our child when its parent ends. Call it before the program runs. */
void orphans_adopt(void);

/* Once the program's first process has been reaped: one that is still running, or 0. */
pid_t orphans_find_running(void);

#endif
