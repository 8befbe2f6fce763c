/* SPDX-License-Identifier: GPL-2.0 */
/* Recording an unmodified driver's gen_pool, drm_mm or DRM buddy, through the module's probes. */
#ifndef KHEAP_RECORD_PROBE_H
#define KHEAP_RECORD_PROBE_H

#include "common/trace/reader.h"
#include "record.h"

/* Returns the allocator's name as the module knows it. Any other word is a usage error. */
const char *probe_argument(const char *word);

/* Turns tracing on and places the probes, or exits. @reader is to get all other lines. */
struct probe *probe_begin(const struct recording *recording, struct reader *reader);

/* Returns false if the line is not an event of the probes. */
bool probe_line(struct probe *probe, const char *line);

/* Removes the probes, and gives the reader the trace of one instance. Exits if there is none. */
void probe_end(struct probe *probe);

#endif
