/* SPDX-License-Identifier: GPL-2.0 */
/* What the sieve calls in the code that is built with kernel.h. */
#ifndef SIEVE_SIEVE_H
#define SIEVE_SIEVE_H

/* The type of sieve_init, which module_init() defines. */
typedef int (*init_t)(void);

int referee_play(struct replay *replay);

#endif
