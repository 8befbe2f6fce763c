/* SPDX-License-Identifier: GPL-2.0 */
/* In the tool and the grader no allocation fails: the program ends with a message instead. */
#ifndef KHEAP_OUT_OF_MEMORY_H
#define KHEAP_OUT_OF_MEMORY_H

/* The exit status when memory runs out. It starts as EXIT_FAILURE. */
extern int out_of_memory_status;

#endif
