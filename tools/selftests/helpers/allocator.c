// SPDX-License-Identifier: GPL-2.0
/* A program to record. Its argument picks a scenario, whose sizes the test looks for. */
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define THREADS	4
#define ROUNDS	20000
#define FORKS	50
#define RUN_US	100
#define NOBODY	65534
/* Entries enough to go round the log twice. */
#define LAPPING_ROUNDS 20000

static int every_call(void)
{
	void *block = realloc(malloc(1001), 1002);
	size_t too_much = SIZE_MAX / 2;

	if (realloc(block, too_much) || malloc(too_much))
		return 1;
	free(block);
	free(calloc(17, 59));
	free(reallocarray(NULL, 4, 251));
	free(aligned_alloc(64, 1024));
	free(memalign(128, 1005));
	if (posix_memalign(&block, 256, 1006) || (uintptr_t)block % 256)
		return 1;
	return !!realloc(block, 0);
}

/* Each thread frees what another allocated, so addresses pass quickly between them. */
static void *churn(void *unused)
{
	static void *_Atomic shared;

	for (int i = 0; i < ROUNDS; i++)
		free(atomic_exchange(&shared, realloc(malloc(2001), 3001)));
	free(atomic_exchange(&shared, NULL));
	return unused;
}

static int threads(void)
{
	pthread_t ids[THREADS];

	mallopt(M_ARENA_MAX, 1);
	for (int i = 0; i < THREADS; i++)
		if (pthread_create(&ids[i], NULL, churn, NULL))
			return 1;
	for (int i = 0; i < THREADS; i++)
		pthread_join(ids[i], NULL);
	return 0;
}

/* The child frees its copy of the parent's block, and leaks one of its own. */
static int forks(void)
{
	void *block = malloc(4001);

	if (!fork()) {
		free(block);
		_exit(!malloc(4002));
	}
	wait(NULL);
	return !realloc(block, 4003);
}

static sem_t frozen, thawed;
static atomic_bool finished;

static void freeze(int signal __attribute__((unused)))
{
	sem_post(&frozen);
	sem_wait(&thawed);
	if (!finished)
		ualarm(RUN_US, 0);
}

static void *churn_between_freezes(void *timer)
{
	/* Making this thread's arena locks the main one, which the children need. */
	free(realloc(malloc(2001), 3001));
	pthread_sigmask(SIG_UNBLOCK, timer, NULL);
	ualarm(RUN_US, 0);
	while (!finished)
		free(realloc(malloc(2001), 3001));
	return NULL;
}

/*
 * A timer stops a thread wherever it is, which is mostly inside the recorder, and another
 * thread forks. fork() would wait for the stopped thread's arena, and _Fork() does not.
 */
static int forks_beside_a_thread(void)
{
	void *block = malloc(4001);
	sigset_t timer;
	pthread_t id;
	int status;

	sem_init(&frozen, 0, 0);
	sem_init(&thawed, 0, 0);
	signal(SIGALRM, freeze);
	sigemptyset(&timer);
	sigaddset(&timer, SIGALRM);
	pthread_sigmask(SIG_BLOCK, &timer, NULL);
	if (pthread_create(&id, NULL, churn_between_freezes, &timer))
		return 1;
	for (int i = 1; i <= FORKS; i++) {
		sem_wait(&frozen);
		if (!_Fork()) {
			free(block);
			for (int round = 0; round < LAPPING_ROUNDS; round++)
				free(malloc(4004));
			_exit(!malloc(4002));
		}
		if (wait(&status) < 0 || status)
			return 1;
		finished = i == FORKS;
		sem_post(&thawed);
	}
	pthread_join(id, NULL);
	return !realloc(block, 4003);
}

/* As a user who may lock 8 MiB, which is the usual limit. */
static int locks_memory(void)
{
	const struct rlimit limit = { 8 << 20, 8 << 20 };

	return setrlimit(RLIMIT_MEMLOCK, &limit) || setuid(NOBODY) ||
	       mlockall(MCL_CURRENT | MCL_FUTURE) || every_call();
}

/* Runs @path, with an empty environment if @bare, through the function called @way. */
static int runs(const char *way, char *path, bool bare)
{
	char **environment = bare ? (char *[]){ NULL } : environ;
	char **words = (char *[]){ path, "exit", NULL };
	FILE *opened = fopen(path, "re");
	int status = 0;

	environ = environment;
	if (!strcmp(way, "execl"))
		execl(path, path, "exit", NULL);
	else if (!strcmp(way, "execle"))
		execle(path, path, "exit", NULL, environment);
	else if (!strcmp(way, "execlp"))
		execlp(path, path, "exit", NULL);
	else if (!strcmp(way, "execv"))
		execv(path, words);
	else if (!strcmp(way, "execvp"))
		execvp(path, words);
	else if (!strcmp(way, "fexecve"))
		fexecve(fileno(opened), words, environment);
	else if (!strcmp(way, "execveat"))
		execveat(fileno(opened), "", words, environment, AT_EMPTY_PATH);
	else if (!strcmp(way, "posix_spawn"))
		posix_spawn(NULL, path, NULL, NULL, words, environment);
	else if (!strcmp(way, "posix_spawnp"))
		posix_spawnp(NULL, path, NULL, NULL, words, environment);
	else if (!strcmp(way, "system"))
		status = system("./allocator exit");
	else if (!strcmp(way, "popen"))
		status = pclose(popen("./allocator exit", "r"));
	wait(&status);
	return WEXITSTATUS(status);
}

int main(int argc, char **argv)
{
	if (argc < 2 || !strcmp(argv[1], "calls"))
		return every_call();
	if (!strcmp(argv[1], "threads"))
		return threads();
	if (!strcmp(argv[1], "fork"))
		return forks();
	if (!strcmp(argv[1], "fork-beside-thread"))
		return forks_beside_a_thread();
	if (!strcmp(argv[1], "lock"))
		return locks_memory();
	if (!strcmp(argv[1], "align"))
		return !memalign(16, 6001);
	if (argc > 2)
		return runs(argv[2], argv[0], !strcmp(argv[1], "run-bare"));
	if (!strcmp(argv[1], "close"))
		closefrom(0);
	if (!malloc(5001))
		return 1;
	if (!strcmp(argv[1], "exec") || !strcmp(argv[1], "close"))
		execl(argv[0], argv[0], "exit", NULL);
	if (!strcmp(argv[1], "kill"))
		raise(SIGKILL);
	_exit(7);
}
