#include "agent/start.h"

#include "agent/link.h"

#pragma weak environ

/* glibc runs this before its own start, and so passes the environment; musl has set `environ`. */
void agent_start(int count, char **arguments, char **environment);

__attribute__((constructor)) void agent_start(int count, char **arguments, char **environment)
{
	(void)count;
	(void)arguments;
	link_read_keys(&environ && environ ? environ : environment);
	agent_clock_start();
	if (link_open() && job_start)
		job_start();
}
