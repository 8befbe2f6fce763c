/* SPDX-License-Identifier: GPL-2.0 */
/* The last line of a trace, when it has no line ending and so may have been cut short. */
#ifndef KHEAP_TRACE_CUT_H
#define KHEAP_TRACE_CUT_H

#include "reader.h"

/* As reader_line(), but a line that may have lost something is left out, with a warning. */
bool cut_read_line(struct reader *reader, char *line);

#endif
