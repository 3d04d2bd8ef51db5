#include "collector/machine.h"

#include <glob.h>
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

/* Each kind of core in a hybrid CPU has a PMU of its own, which lists its CPUs. */
static void write_core_kinds(struct capture_writer *writer)
{
	AUTO(buffer) struct buffer kinds = {0}, line = {0};
	glob_t found;
	if (glob("/sys/bus/event_source/devices/*/cpus", 0, NULL, &found) != 0)
		return;
	for (size_t i = 0; i < found.gl_pathc && found.gl_pathc > 1; i++) {
		AUTO_FREE char *pmu = path_folder(found.gl_pathv[i]);
		put_format(&kinds, "%s%s: %s", i ? "; " : "", path_base_name(pmu),
			   file_first_line(found.gl_pathv[i], &line));
	}
	globfree(&found);
	if (kinds.count)
		capture_write_text(writer, FACT_core_kinds, buffer_text(&kinds));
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
	write_core_kinds(writer);
	capture_write_number(writer, FACT_cpu_count, sysconf(_SC_NPROCESSORS_ONLN));
	capture_write_number(writer, FACT_wall_clock_start, time(NULL));
}
