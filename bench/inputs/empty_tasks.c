/* A million ITT tasks with nothing in them. Prints the nanoseconds of one. */
#include <ittnotify.h>
#include <stdio.h>
#include <time.h>

enum {
	TASKS = 1000000
};

int main(void)
{
	__itt_domain *domain = __itt_domain_create("bench");
	__itt_string_handle *name = __itt_string_handle_create("task");
	__itt_thread_set_name("main");
	struct timespec start, end;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
	for (int i = 0; i < TASKS; i++) {
		__itt_task_begin(domain, __itt_null, __itt_null, name);
		__itt_task_end(domain);
	}
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &end);
	printf("%f\n",
	       ((double)(end.tv_sec - start.tv_sec) * 1e9 + (double)(end.tv_nsec - start.tv_nsec)) /
		       TASKS);
	return 0;
}
