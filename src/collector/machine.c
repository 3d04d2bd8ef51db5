#include "collector/machine.h"

#include <stdio.h>
#include <sys/utsname.h>
#include <time.h>

#include "base/text.h"

static void write_cpu_model(struct capture_writer *writer)
{
	FILE *cpuinfo = fopen("/proc/cpuinfo", "re");
	if (!cpuinfo)
		return;
	char line[256], model[256];
	while (fgets(line, sizeof(line), cpuinfo)) {
		if (sscanf(line, "model name : %255[^\n]", model) == 1) {
			capture_write_text(writer, FACT_cpu_model, model);
			break;
		}
	}
	fclose(cpuinfo);
}

void machine_write_facts(struct capture_writer *writer)
{
	struct utsname system;
	if (uname(&system) == 0) {
		capture_write_text(writer, FACT_host, system.nodename);
		capture_write_text(writer, FACT_kernel_release, system.release);
		capture_write_text(writer, FACT_architecture, system.machine);
	}
	write_cpu_model(writer);
	capture_write_number(writer, FACT_cpu_count, sysconf(_SC_NPROCESSORS_ONLN));
	capture_write_number(writer, FACT_wall_clock_start, time(NULL));
}
