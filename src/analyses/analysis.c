#include "analyses/analysis.h"

#include "analyses/hotspots.h"
#include "analyses/threading/threading.h"
#include "base/text.h"

static const struct analysis *const analyses[] = {&hotspots_analysis, &threading_analysis};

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

void findings_add(struct findings *findings, const char *title, const char *detail)
{
	vector_push(&findings->list, (struct finding){title, detail});
}

void findings_deinit(struct findings *findings)
{
	vector_free(&findings->list);
	arena_deinit(&findings->arena);
}
