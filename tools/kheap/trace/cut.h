/* SPDX-License-Identifier: GPL-2.0 */
/* The last line of a trace, when it has no line ending and so may have been cut short. */
#ifndef KHEAP_TRACE_CUT_H
#define KHEAP_TRACE_CUT_H

#include "reader.h"

/* Takes each line that comes before the first operation, to learn how many there should be. */
void cut_note_header(struct reader *reader, const char *line);

/* As reader_line(), but a line that may have lost something is left out, with a warning. */
bool cut_read_line(struct reader *reader, char *line);

#endif
