#include "engines/pmu/names.h"

#include <glob.h>

#include "base/file.h"
#include "base/text.h"
#include "engines/pmu/vendor_names.h"

#define HARDWARE(name) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name
#define SOFTWARE(name) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name
#define CACHE(cache, operation, result)                                       \
	PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##cache |                     \
				    PERF_COUNT_HW_CACHE_OP_##operation << 8 | \
				    PERF_COUNT_HW_CACHE_RESULT_##result << 16

/* The names are those that Linux users know. */
static const struct generic_event {
	const char *name;
	uint32_t type;
	uint64_t config;
	const char *other_name;
} generic_events[] = {
	{"cycles", HARDWARE(CPU_CYCLES), "cpu-cycles"},
	{"instructions", HARDWARE(INSTRUCTIONS)},
	{"cache-references", HARDWARE(CACHE_REFERENCES)},
	{"cache-misses", HARDWARE(CACHE_MISSES)},
	{"branches", HARDWARE(BRANCH_INSTRUCTIONS), "branch-instructions"},
	{"branch-misses", HARDWARE(BRANCH_MISSES)},
	{"bus-cycles", HARDWARE(BUS_CYCLES)},
	{"stalled-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND)},
	{"stalled-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND)},
	{"ref-cycles", HARDWARE(REF_CPU_CYCLES)},
	{"L1-dcache-loads", CACHE(L1D, READ, ACCESS)},
	{"L1-dcache-load-misses", CACHE(L1D, READ, MISS)},
	{"L1-dcache-stores", CACHE(L1D, WRITE, ACCESS)},
	{"L1-dcache-store-misses", CACHE(L1D, WRITE, MISS)},
	{"L1-icache-loads", CACHE(L1I, READ, ACCESS)},
	{"L1-icache-load-misses", CACHE(L1I, READ, MISS)},
	{"LLC-loads", CACHE(LL, READ, ACCESS)},
	{"LLC-load-misses", CACHE(LL, READ, MISS)},
	{"LLC-stores", CACHE(LL, WRITE, ACCESS)},
	{"LLC-store-misses", CACHE(LL, WRITE, MISS)},
	{"dTLB-loads", CACHE(DTLB, READ, ACCESS)},
	{"dTLB-load-misses", CACHE(DTLB, READ, MISS)},
	{"dTLB-stores", CACHE(DTLB, WRITE, ACCESS)},
	{"dTLB-store-misses", CACHE(DTLB, WRITE, MISS)},
	{"iTLB-loads", CACHE(ITLB, READ, ACCESS)},
	{"iTLB-load-misses", CACHE(ITLB, READ, MISS)},
	{"node-loads", CACHE(NODE, READ, ACCESS)},
	{"node-load-misses", CACHE(NODE, READ, MISS)},
	{"cpu-clock", SOFTWARE(CPU_CLOCK)},
	{"task-clock", SOFTWARE(TASK_CLOCK)},
	{"page-faults", SOFTWARE(PAGE_FAULTS), "faults"},
	{"minor-faults", SOFTWARE(PAGE_FAULTS_MIN)},
	{"major-faults", SOFTWARE(PAGE_FAULTS_MAJ)},
	{"context-switches", SOFTWARE(CONTEXT_SWITCHES), "cs"},
	{"cpu-migrations", SOFTWARE(CPU_MIGRATIONS), "migrations"},
	{"alignment-faults", SOFTWARE(ALIGNMENT_FAULTS)},
	{"emulation-faults", SOFTWARE(EMULATION_FAULTS)},
};

static void add_variant(struct pmu_event *event, struct event_variant variant)
{
	if (event->variant_count < MOST_VARIANTS)
		event->variants[event->variant_count++] = variant;
}

struct event_variant event_generic_on(const struct pmu_machine *machine, const struct pmu *pmu,
				      uint32_t type, uint64_t config)
{
	uint64_t kind_of_core = machine->core_kinds > 1 ? pmu->type : 0;
	return (struct event_variant){
		pmu, {.type = type, .config = config | kind_of_core << PERF_PMU_TYPE_SHIFT}};
}

static bool find_generic(const struct pmu_machine *machine, const char *name,
			 struct pmu_event *event)
{
	array_each(generic, generic_events) {
		if (strcasecmp(name, generic->name) != 0 &&
		    strcasecmp(name, generic->other_name ?: generic->name) != 0)
			continue;
		if (generic->type == PERF_TYPE_SOFTWARE)
			add_variant(event, (struct event_variant){NULL,
								  {.type = generic->type,
								   .config = generic->config}});
		vector_each(pmu, &machine->pmus)
			if (pmu->is_of_cores && generic->type != PERF_TYPE_SOFTWARE)
				add_variant(event, event_generic_on(machine, pmu, generic->type,
								    generic->config));
		return true;
	}
	return false;
}

static bool find_raw(const struct pmu_machine *machine, const char *name, struct pmu_event *event)
{
	size_t digits = *name == 'r' ? strspn(name + 1, "0123456789abcdefABCDEF") : 0;
	if (!digits || digits > 16 || name[1 + digits])
		return false;
	uint64_t config = strtoull(name + 1, NULL, 16);
	vector_each(pmu, &machine->pmus)
		if (pmu->is_of_cores)
			add_variant(event, (struct event_variant){
						   pmu, {.type = pmu->type, .config = config}});
	return true;
}

struct error *event_add_encoded(struct pmu_event *event, const struct pmu *pmu, const char *terms)
{
	struct event_variant variant = {pmu};
	TRY(pmu_encode(pmu, terms, &variant.attributes));
	add_variant(event, variant);
	return NULL;
}

/* PMU/TERMS/ */
static struct error *find_by_terms(struct pmu_machine *machine, const char *name,
				   struct pmu_event *event)
{
	char *rest = arena_strdup(&machine->arena, name);
	const char *source = strsep(&rest, "/"), *terms = strsep(&rest, "/");
	const struct pmu *pmu = pmu_named(machine, source);
	if (!rest || *rest)
		return error_remedy(error_usage("'%s' is not an event", name),
				    "write SOURCE/TERM=VALUE,.../, as in cpu/event=0x3c/");
	if (!pmu)
		return error_remedy(error_new("this machine has no event source '%s'", source),
				    "'attune doctor' lists the events");
	return event_add_encoded(event, pmu, terms);
}

const char *tracepoints_folder(struct pmu_machine *machine)
{
	array_each(place, ((const char *const[]){"tracing", "debug/tracing"})) {
		const char *folder = arena_format(&machine->arena, "%s/sys/kernel/%s/events",
						  machine->root, *place);
		if (access(folder, R_OK | X_OK) == 0)
			return folder;
	}
	return NULL;
}

static bool find_tracepoint(struct pmu_machine *machine, const char *name, struct pmu_event *event)
{
	const char *folder = tracepoints_folder(machine), *colon = strchr(name, ':');
	AUTO(buffer) struct buffer line = {0};
	if (!folder || !colon ||
	    !*file_first_line(arena_format(&machine->arena, "%s/%.*s/%s/id", folder,
					   (int)(colon - name), name, colon + 1),
			      &line))
		return false;
	add_variant(event,
		    (struct event_variant){NULL,
					   {.type = PERF_TYPE_TRACEPOINT,
					    .config = strtoull(buffer_text(&line), NULL, 10)}});
	return true;
}

struct error *event_look_up(struct pmu_machine *machine, const char *name, struct pmu_event *event)
{
	if (strchr(name, '/'))
		return find_by_terms(machine, name, event);
	if (find_generic(machine, name, event) || find_raw(machine, name, event))
		return NULL;
	vector_each(pmu, &machine->pmus)
		if (pmu_alias(pmu, name, &machine->arena) &&
		    (pmu->is_of_cores || !event->variant_count))
			TRY(event_add_encoded(event, pmu, name));
	if (event->variant_count || find_tracepoint(machine, name, event) ||
	    vendor_name_look_up(machine, name, event))
		return NULL;
	if (strchr(name, ':') && !tracepoints_folder(machine))
		return error_remedy(
			error_new("there is no event '%s', and tracepoints cannot be read", name),
			TRACEPOINTS_REMEDY);
	return error_remedy(error_usage("this machine has no event '%s'", name),
			    "'attune doctor' lists the events");
}

void event_names_visit(struct pmu_machine *machine,
		       void (*visit)(void *context, const char *name, const char *kind),
		       void *context)
{
	array_each(generic, generic_events)
		visit(context, generic->name,
		      generic->type == PERF_TYPE_SOFTWARE ? EVENT_OF_SOFTWARE : EVENT_OF_HARDWARE);
	vector_each(pmu, &machine->pmus) {
		glob_t found = {0};
		glob(arena_format(&machine->arena, "%s/events/*", pmu->folder), 0, NULL, &found);
		for (size_t i = 0; i < found.gl_pathc; i++) {
			const char *name = path_base_name(found.gl_pathv[i]);
			if (!strchr(name, '.'))
				visit(context,
				      arena_format(&machine->arena, "%s/%s/", pmu->name, name),
				      pmu->name);
		}
		globfree(&found);
	}
}
