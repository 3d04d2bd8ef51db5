/*
 * Usage: confined [PROGRAM...]
 * Has seccomp kill it for opening a socket, and then goes on working, or runs the program.
 */
#include <dlfcn.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../api/attune.h"

static void *volatile block;

__attribute__((noinline)) static void work(void)
{
	attune_task_begin("step");
	block = malloc(1000);
	free(block);
	attune_task_end();
}

int main(int argc, char **argv)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_socket, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = {sizeof(rules) / sizeof(*rules), rules};
	if (argc == 1)
		work();
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
		return 1;
	if (argc > 1)
		return execv(argv[1], argv + 1);
	for (int i = 0; i < 999; i++)
		work();
	attune_pause();
	printf("loaded %d\n", dlopen("libm.so.6", RTLD_NOW) != NULL);
	fflush(stdout);
	if (fork() == 0) {
		work();
		_exit(0);
	}
	int status;
	wait(&status);
	usleep(600000); /* long enough to be missed */
	printf("status %d\n", status);
}
