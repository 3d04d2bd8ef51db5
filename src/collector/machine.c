#include "collector/machine.h"

#include <glob.h>
#include <stdio.h>
#include <sys/timex.h>
#include <sys/utsname.h>
#include <time.h>

#include "base/clock.h"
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

void machine_write_clock_offset(struct capture_writer *writer)
{
	enum {
		TRIES = 8
	};
	uint64_t offset = 0, least_doubt = UINT64_MAX;
	for (int i = 0; i < TRIES; i++) {
		struct timespec wall;
		uint64_t before = clock_now();
		clock_gettime(CLOCK_REALTIME, &wall);
		uint64_t doubt = clock_now() - before;
		offset = doubt < least_doubt ? timespec_ns(wall) - before - doubt / 2 : offset;
		least_doubt = MIN(doubt, least_doubt);
	}
	capture_write_number(writer, FACT_clock_offset, offset);
	/* With no modes, it only reads. */
	capture_write_number(writer, FACT_clock_is_free,
			     adjtimex(&(struct timex){0}) == TIME_ERROR);
}
