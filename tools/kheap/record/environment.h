/* SPDX-License-Identifier: GPL-2.0 */
/* The two files that a recorded program has to reach, and the variables that lead it to them. */
#ifndef KHEAP_RECORD_ENVIRONMENT_H
#define KHEAP_RECORD_ENVIRONMENT_H

/* Makes an empty file for the log, and returns the program's environment. Exits if it cannot. */
char **environment_make(int *log_fd);

#endif
