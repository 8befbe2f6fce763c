/* SPDX-License-Identifier: GPL-2.0 */
/* One line on a terminal that says how long work is going. Pipes and files get nothing. */
#ifndef KHEAP_PROGRESS_H
#define KHEAP_PROGRESS_H

#include <glib.h>

/* @share is from 0 to 1, or negative if unknown. Cheap enough for every few thousand steps. */
void progress_show(double share, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Call it before printing anything else. fail() and complain() do. */
void progress_clear(void);

#endif
