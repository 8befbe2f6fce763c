// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: sieve LABS-FOLDER LAB MODULE.so...
 * Prints the name of each module that loads, and passes all of the lab's trace tests.
 *
 * The plans, the player and the judge are the grader's own, but they run in a process, where
 * a crash costs no boot. Whatever this lets through is graded in a real guest afterwards.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lab/grade/placement.h"
#include "sieve.h"

/* The solutions' longest trace takes about a hundredth of this. */
#define CPU_MICROSECONDS 300000

/* When the time is up, a signal ends the process. 0 lifts the limit. */
static void limit_cpu_time(long microseconds)
{
	setitimer(ITIMER_VIRTUAL, &(struct itimerval){ .it_value.tv_usec = microseconds }, NULL);
}

static bool passes(const struct plan *plan)
{
	struct replay *played = g_memdup2(plan->replay, plan->bytes);
	int err;

	limit_cpu_time(CPU_MICROSECONDS);
	err = referee_play(played);
	limit_cpu_time(0);
	return !err && !played->leaked && !judge_placements(plan, played).kind;
}

static bool passes_all(const char *path, const GPtrArray *plans)
{
	void *module = dlopen(path, RTLD_NOW);
	const init_t *init = module ? dlsym(module, "sieve_init") : NULL;

	limit_cpu_time(CPU_MICROSECONDS);
	if (!init || (*init)())
		return false;
	for (size_t i = 0; i < plans->len; i++)
		if (!passes(plans->pdata[i]))
			return false;
	return true;
}

int main(int argc, char **argv)
{
	const struct lab *lab = lab_load(argv[1], atoi(argv[2]), NULL);
	g_autoptr(GPtrArray) plans = g_ptr_array_new();
	int status;

	for (const struct test *test = lab->tests; test < lab->tests + lab->count; test++)
		if (test->trace)
			g_ptr_array_add(plans, plan_new(test, test->trace));
	for (int i = 3; i < argc; i++) {
		pid_t child = fork();

		if (!child)
			_exit(!passes_all(argv[i], plans));
		if (child < 0 || waitpid(child, &status, 0) < 0)
			return 1;
		if (!status)
			puts(argv[i]);
	}
	return 0;
}
