// SPDX-License-Identifier: GPL-2.0
/* A library for a test to load, with a global variable in which to keep pointers. */
void *pointers[32];
