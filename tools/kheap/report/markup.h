/* SPDX-License-Identifier: GPL-2.0 */
/* Writing HTML and SVG. Attributes take single quotes, to keep the C readable. */
#ifndef KHEAP_REPORT_MARKUP_H
#define KHEAP_REPORT_MARKUP_H

#include <glib.h>

/* Every string that it formats is escaped, so a user's text cannot become markup. */
void put(GString *out, const char *format, ...) G_GNUC_PRINTF(2, 3);

#endif
