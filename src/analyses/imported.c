#include "analyses/imported.h"

#include "analyses/hardware/hardware.h"
#include "analyses/hotspots.h"
#include "analyses/offload/offload.h"
#include "analyses/study.h"
#include "query/devices/use.h"

static const char *lead(const struct profile *profile)
{
	if (profile_uses_devices(profile))
		return METRIC_DEVICE_TIME;
	const struct profile_part *part = profile->parts.items;
	for (series_id id = 1; id < part->part->series.count; id++)
		if (part->metric_by_series[id])
			return profile->metrics.items[part->metric_by_series[id] - 1].key;
	return NULL;
}

static void find(const struct study *study)
{
	if (profile_uses_devices(study->profile))
		offload_analysis.find(study);
	if (study->profile->has_cpu_time)
		hotspots_analysis.find(study);
	events_analysis.find(study);
	study_suggest(study, (struct evidence){"top-down"});
}

const struct analysis imported_analysis = {
	.name = "import",
	.suffix = "im",
	.metric = METRIC_CPU_TIME,
	.groupings = (const char *const[]){"function", "module,function", "source_file,function",
					   "source_line", "thread,function",
					   "process,thread,function", NULL},
	.find = find,
	.lead = lead,
};
