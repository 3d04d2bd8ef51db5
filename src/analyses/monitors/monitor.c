#include "analyses/monitors/monitors.h"

void study_shortages(const struct study *study, const struct counter_totals *totals)
{
	static const struct {
		enum counter counter;
		double least_rate, scale;
		const char *title, *before, *after;
	} signs[] = {
		{COUNTER_target_queued_time, 0.25, 1, "Threads wait for a CPU", "On average",
		 " were ready to run and had none. There are more threads than CPUs, or other "
		 "programs take them."},
		{COUNTER_target_major_faults, 100, 1, "Pages are read from disk", "Each second has",
		 " major faults. Mapped files are not in the cache, or memory is swapped."},
		{COUNTER_machine_memory_pressure, 0.05, 100, "The machine is short of memory",
		 "For", "% of the time some task was stalled for it."},
		{COUNTER_machine_io_pressure, 0.2, 100, "Tasks wait for the disks", "For",
		 "% of the time some task was stalled on I/O. 'attune collect io' shows the "
		 "target's files."},
		{COUNTER_machine_stolen_time, 0.1, 1, "The hypervisor takes CPU time away",
		 "On average",
		 " CPUs were stolen from this virtual machine, so all times are longer than on its "
		 "own hardware."},
	};
	array_each(sign, signs) {
		double rate = counter_rate(totals, sign->counter);
		if (rate < sign->least_rate || !covers_a_reading(totals))
			continue;
		findings_add(study->findings, sign->title,
			     STUDY_TEXT(study, "%s %s%s", sign->before,
					text_of_size(study->arena, rate * sign->scale, ""),
					sign->after));
		study_cite(study, (struct evidence){"timeline"});
	}
}

static void find(const struct study *study)
{
	AUTO(counter_totals) struct counter_totals totals;
	counter_totals_init(&totals, study->selection);
	study_shortages(study, &totals);
	study_suggest(study, (struct evidence){"timeline"});
}

const struct analysis monitor_analysis = {
	.name = "counter-monitor",
	.suffix = "cm",
	.purpose = "counters of the machine and the target over time, and any --event",
	.plan = {.interval = MONITOR_INTERVAL, .monitoring = MONITOR_MACHINE},
	.metric = METRIC_CPU_TIME,
	.groupings =
		(const char *const[]){"function", "process,thread,function", "cpu,function", NULL},
	.find = find,
};
