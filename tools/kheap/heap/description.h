/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Editing a heap's description, POLICY[,KEY=VALUE]... Only the module knows what the keys
 * mean. Pass what a user typed through description_tidy() before any other function.
 */
#ifndef KHEAP_DESCRIPTION_H
#define KHEAP_DESCRIPTION_H

#include <glib.h>

/*
 * Turns what people type into what the module reads: "Best Fit, size = 2.5 MB" becomes
 * "best-fit,size=2560K". A size just after the policy needs no key. Free the result.
 */
char *description_tidy(const char *text);

/* Tidies getopt's optarg. In "--heap next fit", with no quotes, it takes the second word too. */
char *description_argument(char **argv);

/* Where the key's value starts, or NULL. It ends at a comma. */
const char *description_find(const char *description, const char *key);

/* Copies a key's value from @defaults, unless @description has its own. */
void description_inherit(GString *description, const char *key, const char *defaults);

#endif
