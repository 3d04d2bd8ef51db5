#include "analyses/analysis.h"

#include "analyses/exact/exact.h"
#include "analyses/hardware/hardware.h"
#include "analyses/hotspots.h"
#include "analyses/hpc.h"
#include "analyses/imported.h"
#include "analyses/io.h"
#include "analyses/monitors/monitors.h"
#include "analyses/offload/offload.h"
#include "analyses/threading/threading.h"
#include "base/text.h"

static const struct analysis *const analyses[] = {
	&hotspots_analysis,   &threading_analysis,   &snapshot_analysis, &events_analysis,
	&uarch_analysis,      &memory_analysis,	     &monitor_analysis,	 &io_analysis,
	&call_graph_analysis, &consumption_analysis, &hpc_analysis,	 &offload_analysis};

const struct analysis *analysis_at(size_t index)
{
	return index < ARRAY_SIZE(analyses) ? analyses[index] : NULL;
}

const struct analysis *analysis_named(const char *name)
{
	array_each(analysis, analyses)
		if (name && text_equal((*analysis)->name, name))
			return *analysis;
	return NULL;
}

const struct analysis *analysis_of(const struct profile *profile)
{
	const char *name = profile->parts.items[0].part->facts[FACT_analysis].text ?: "";
	return text_equal(name, imported_analysis.name) ? &imported_analysis : analysis_named(name);
}

const char *analysis_lead(const struct profile *profile)
{
	const struct analysis *analysis = analysis_of(profile);
	return analysis && analysis->lead ? analysis->lead(profile) : NULL;
}

void findings_add(struct findings *findings, const char *title, const char *detail)
{
	vector_push(&findings->list, (struct finding){title, detail});
}

void findings_deinit(struct findings *findings)
{
	vector_free(&findings->list);
	arena_deinit(&findings->arena);
}
