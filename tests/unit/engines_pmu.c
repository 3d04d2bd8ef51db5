/* What the kernel is asked for, on made-up machines, with the vendors' published encodings. */
#include "support/unit.h"

#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/text.h"
#include "engines/perf/attributes.h"
#include "engines/pmu/specs.h"
#include "engines/pmu/wishes.h"
#include "query/ratios.h"

#define SOURCES "sys/bus/event_source/devices/"

enum {
	CORE_TYPE = PERF_TYPE_RAW,
	ATOM_TYPE = 10,
	IBS_TYPE = 11,
	ARM_TYPE = 8,
};

struct machine {
	char root[32];
	struct event_set events;
};

#define MACHINE(name)                                           \
	AUTO(machine) struct machine name = {"machine-XXXXXX"}; \
	require(mkdtemp((name).root))

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
	(void)status, (void)kind, (void)place;
	return remove(path);
}

static void machine_deinit(struct machine *machine)
{
	event_set_deinit(&machine->events);
	nftw(machine->root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void put_file(const struct machine *machine, const char *folder, const char *name,
		     const char *text)
{
	AUTO_FREE char *path = must_format("%s/%s/%s", machine->root, folder, name);
	for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = 0;
		mkdir(path, 0700);
	}
	FILE *file = fopen(path, "w");
	require(file);
	fprintf(file, "%s\n", text);
	fclose(file);
}

static void add_x86_source(const struct machine *machine, const char *folder, const char *type,
			   const char *event_bits)
{
	const char *const files[][2] = {{"type", type},
					{"format/event", event_bits},
					{"format/umask", "config:8-15"},
					{"format/edge", "config:18"},
					{"format/inv", "config:23"},
					{"format/cmask", "config:24-31"},
					{"format/ldlat", "config1:0-15"}};
	array_each(file, files)
		put_file(machine, folder, (*file)[0], (*file)[1]);
}

static void name_x86(const struct machine *machine, const char *vendor, int family, int model)
{
	AUTO_FREE char *text = must_format("processor\t: 0\nvendor_id\t: %s\ncpu family\t: "
					   "%d\nmodel\t\t: %d\nmodel name\t: Made up",
					   vendor, family, model);
	put_file(machine, "proc", "cpuinfo", text);
}

static void make_intel(const struct machine *machine, int model, bool is_hybrid)
{
	const char *cores = is_hybrid ? SOURCES "cpu_core" : SOURCES "cpu";
	name_x86(machine, "GenuineIntel", 6, model);
	add_x86_source(machine, cores, "4", "config:0-7");
	put_file(machine, cores, "caps/max_precise", "3");
	put_file(machine, cores, "events/mem-loads", "event=0xcd,umask=0x1,ldlat=3");
	if (!is_hybrid)
		return;
	put_file(machine, cores, "events/mem-loads-aux", "event=0x03,umask=0x82");
	put_file(machine, cores, "cpus", "0-3");
	add_x86_source(machine, SOURCES "cpu_atom", "10", "config:0-7");
	put_file(machine, SOURCES "cpu_atom", "cpus", "4-7");
	put_file(machine, SOURCES "cpu_atom", "caps/max_precise", "3");
	put_file(machine, SOURCES "cpu_atom", "events/mem-loads", "event=0xd0,umask=0x5,ldlat=3");
}

static void make_amd(const struct machine *machine, int family, int model)
{
	name_x86(machine, "AuthenticAMD", family, model);
	add_x86_source(machine, SOURCES "cpu", "4", "config:0-7,32-35");
	put_file(machine, SOURCES "ibs_op", "type", "11");
	put_file(machine, SOURCES "ibs_op", "format/cnt_ctl", "config:19");
}

static void make_arm(const struct machine *machine, int part, int revision)
{
	AUTO_FREE char *text =
		must_format("processor\t: 0\nCPU implementer\t: 0x41\nCPU architecture: 8\nCPU "
			    "variant\t: 0x0\nCPU part\t: %#x\nCPU revision\t: %d",
			    part, revision);
	put_file(machine, "proc", "cpuinfo", text);
	put_file(machine, SOURCES "armv8_pmuv3_0", "type", "8");
	put_file(machine, SOURCES "armv8_pmuv3_0", "cpus", "0-7");
	put_file(machine, SOURCES "armv8_pmuv3_0", "format/event", "config:0-15");
	put_file(machine, SOURCES "armv8_pmuv3_0", "events/l1d_cache", "event=0x0004");
}

static struct error *try_plan(struct machine *machine, uint32_t wishes, const char *spec)
{
	event_set_deinit(&machine->events);
	machine->events = (struct event_set){0};
	pmu_machine_read(&machine->events.machine, machine->root);
	struct plan plan = {.interval = NS_PER_MS,
			    .wishes = wishes,
			    .events = bytes_of(spec, spec ? strlen(spec) + 1 : 0)};
	return event_set_add_planned(&machine->events, &plan);
}

static struct perf_event_attr sent_for(const struct machine *machine, const char *key, int cpu)
{
	const struct pmu_event *event = event_set_find(&machine->events, key);
	require(event && event_variant_on(event, cpu));
	return perf_event_attributes((struct perf_features){true}, event,
				     event_variant_on(event, cpu), NS_PER_MS);
}

static void assert_sent(const struct machine *machine, const char *key, int cpu, uint32_t type,
			uint64_t config)
{
	assert_int_equal(sent_for(machine, key, cpu).type, type);
	assert_int_equal(sent_for(machine, key, cpu).config, config);
}

/* Returns how many levels its tree has. */
static int check_tree(struct machine *machine, uint32_t wish, const char *name)
{
	assert_no_error(try_plan(machine, wish, NULL));
	require(machine->events.model);
	assert_string_equal(machine->events.model, name);
	AUTO_VECTOR struct metrics metrics = {0};
	vector_each(event, &machine->events) {
		assert_null(event->series.problem);
		metrics_index_of(&metrics, (struct metric){event->series.key});
	}
	assert_int_equal(metrics.count, machine->events.count);
	metrics_finish(&metrics);
	AUTO(ratios) struct ratios ratios;
	assert_no_error(ratios_init(&ratios, machine->events.formulas, &metrics));
	size_t defined = 0, offered = 0;
	int levels = 0;
	vector_each(formula, &ratios.formulas.list)
		defined += formula->is_share;
	vector_each(ratio, &ratios) {
		int level = 0;
		for (enum pipeline_node node = ratio->node; node != NODE_COUNT;
		     node = pipeline_node(node)->parent)
			level++;
		levels = MAX(levels, level);
		offered += level > 0;
	}
	assert_int_equal(offered, defined);
	return levels;
}

TEST(each_intel_family_has_its_tree)
{
	static const struct {
		int model;
		bool is_hybrid;
		const char *name;
	} cpus[] = {
		{0x55, false, "Intel Skylake"},
		{0x6a, false, "Intel Ice Lake"},
		{0x8f, false, "Intel Golden Cove and Raptor Cove"},
		{0xad, false, "Intel Redwood Cove"},
		{0xaf, false, "Intel Crestmont"},
		{0xbe, false, "Intel Gracemont"},
		{0xdd, false, "Intel Darkmont"},
		{0x97, true, "Intel Gracemont; Intel Golden Cove and Raptor Cove"},
		{0xaa, true, "Intel Crestmont; Intel Redwood Cove"},
		{0xbd, true, "Intel Skymont; Intel Lion Cove"},
		{0xcc, true, "Intel Darkmont; Intel Cougar Cove"},
	};
	array_each(cpu, cpus) {
		MACHINE(machine);
		make_intel(&machine, cpu->model, cpu->is_hybrid);
		assert_in_range(check_tree(&machine, WISH_PIPELINE, cpu->name), 2, 3);
		size_t all = machine.events.count;
		check_tree(&machine, WISH_PIPELINE_TOP, cpu->name);
		assert_true(machine.events.count < all);
	}
}

TEST(zen_and_neoverse_have_theirs)
{
	MACHINE(amd);
	make_amd(&amd, 25, 0x11);
	assert_int_equal(check_tree(&amd, WISH_PIPELINE, "AMD Zen 4"), 2);
	assert_sent(&amd, "frontend_slots", 0, CORE_TYPE, 0x1000001a0);
	make_amd(&amd, 26, 0x02);
	assert_int_equal(check_tree(&amd, WISH_PIPELINE, "AMD Zen 5"), 2);
	make_amd(&amd, 25, 0x01);
	assert_no_error(try_plan(&amd, WISH_PIPELINE, NULL));
	assert_string_equal(amd.events.pipeline_refusal,
			    "attune has no top-down formulas for this CPU, AuthenticAMD-25-01");

	static const struct {
		int part, revision;
		const char *name;
	} cpus[] = {
		{0xd0c, 1, "Arm Neoverse N1"},	      {0xd49, 0, "Arm Neoverse N2 (r0p0 to r0p2)"},
		{0xd49, 3, "Arm Neoverse N2 (r0p3)"}, {0xd8e, 0, "Arm Neoverse N3"},
		{0xd40, 1, "Arm Neoverse V1"},	      {0xd4f, 1, "Arm Neoverse V2"},
		{0xd84, 0, "Arm Neoverse V3"}};
	array_each(cpu, cpus) {
		MACHINE(arm);
		make_arm(&arm, cpu->part, cpu->revision);
		assert_in_range(check_tree(&arm, WISH_PIPELINE, cpu->name), 1, 3);
	}
}

TEST(hybrid_cpu_has_an_encoding_for_each_kind_of_core)
{
	MACHINE(machine);
	make_intel(&machine, 0x97, true);
	assert_no_error(try_plan(&machine, WISH_PIPELINE, "r01c2"));
	assert_sent(&machine, "instructions", 0, PERF_TYPE_HARDWARE, pack_pair(CORE_TYPE, 1));
	assert_sent(&machine, "instructions", 4, PERF_TYPE_HARDWARE, pack_pair(ATOM_TYPE, 1));
	assert_sent(&machine, "r01c2", 7, ATOM_TYPE, 0x1c2);
	assert_sent(&machine, "p_starved", 3, CORE_TYPE, 0x600019c);
	assert_null(event_variant_on(event_set_find(&machine.events, "p_starved"), 4));
	assert_null(event_variant_on(event_set_find(&machine.events, "e_cycles"), 3));
}

TEST(slow_loads_come_from_pebs_or_ibs)
{
	MACHINE(intel);
	make_intel(&intel, 0x97, true);
	assert_no_error(try_plan(&intel, WISH_MEMORY, NULL));
	assert_sent(&intel, METRIC_SLOW_LOADS, 0, CORE_TYPE, 0x1cd);
	assert_sent(&intel, METRIC_SLOW_LOADS, 4, ATOM_TYPE, 0x5d0);
	assert_sent(&intel, "load_leader", 0, CORE_TYPE, 0x8203);
	struct perf_event_attr loads = sent_for(&intel, METRIC_SLOW_LOADS, 0);
	uint64_t details = PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC;
	assert_true(loads.config1 == LEAST_LATENCY && loads.precise_ip == 2 &&
		    (loads.sample_type & details) == details);
	assert_int_equal(event_set_find(&intel.events, "load_leader")->group,
			 event_set_find(&intel.events, METRIC_SLOW_LOADS)->group);
	assert_int_equal(sent_for(&intel, "load_leader", 0).sample_period, 0);

	const struct pmu_event *event = event_set_find(&intel.events, METRIC_SLOW_LOADS);
	loads = perf_event_attributes((struct perf_features){.has_programs = true}, event,
				      event->variants, NS_PER_MS);
	assert_true((loads.sample_type & PERF_SAMPLE_CALLCHAIN) && !loads.exclude_callchain_user &&
		    !loads.exclude_callchain_kernel);

	MACHINE(amd);
	make_amd(&amd, 25, 0x11);
	assert_no_error(try_plan(&amd, WISH_MEMORY, NULL));
	assert_sent(&amd, METRIC_SLOW_LOADS, 0, IBS_TYPE, 1 << 19);
	assert_sent(&amd, METRIC_TLB_MISSES, 0, PERF_TYPE_HW_CACHE, 0x10003);
	assert_false(sent_for(&amd, METRIC_SLOW_LOADS, 0).exclude_hv);

	MACHINE(arm);
	make_arm(&arm, 0xd4f, 1);
	assert_no_error(try_plan(&arm, WISH_MEMORY, NULL));
	assert_non_null(event_set_find(&arm.events, METRIC_SLOW_LOADS)->series.problem);
}

TEST(events_as_users_name_them)
{
	MACHINE(machine);
	make_arm(&machine, 0xd4f, 1);
	put_file(&machine, "sys/kernel/tracing/events/sched/sched_switch", "id", "316");
	assert_no_error(try_plan(
		&machine, 0,
		"{cycles:upp:5000,l1d_cache},armv8_pmuv3_0/event=0x23/:k,sched:sched_switch:1"));
	struct perf_event_attr cycles = sent_for(&machine, "cycles_upp", 0);
	assert_true(cycles.exclude_kernel && cycles.precise_ip == 2 &&
		    cycles.sample_period == 5000 && !cycles.freq);
	assert_sent(&machine, "l1d_cache", 0, ARM_TYPE, 4);
	assert_true(sent_for(&machine, "l1d_cache", 0).freq);
	assert_sent(&machine, "armv8_pmuv3_0_event_0x23_k", 0, ARM_TYPE, 0x23);
	assert_true(sent_for(&machine, "armv8_pmuv3_0_event_0x23_k", 0).exclude_user);
	assert_sent(&machine, "sched_sched_switch", 0, PERF_TYPE_TRACEPOINT, 316);
	const struct pmu_event *all = machine.events.items;
	assert_true(all[0].group && all[1].group == all[0].group && !all[2].group);

	static const char *const refusals[][2] = {
		{"nothing", "has no event 'nothing'"},
		{"cycles:0", "no period"},
		{"{cycles", "not an event or a group"},
		{"cycles,cycles", "one too many"},
		{"armv8_pmuv3_0/event=0x10000/", "no value for event"},
		{"armv8_pmuv3_0/umask=1/", "no term or event"},
		{"cpu/event=1/", "no event source 'cpu'"},
		{"", "not an event"}};
	array_each(refusal, refusals)
		assert_error_says(try_plan(&machine, 0, (*refusal)[0]), (*refusal)[1]);
}

TEST(vendor_names_come_from_libpfm)
{
	MACHINE(machine);
	make_intel(&machine, 0x55, false);
	/* libpfm4 reads it once, so this test comes first. */
	setenv("LIBPFM_FORCE_PMU", "skx", true);
	assert_no_error(try_plan(&machine, 0, "MEM_LOAD_RETIRED:L3_MISS:2003"));
	assert_sent(&machine, "mem_load_retired_l3_miss", 0, CORE_TYPE, 0x20d1);
}

RUN_TESTS(cmocka_unit_test(vendor_names_come_from_libpfm),
	  cmocka_unit_test(each_intel_family_has_its_tree),
	  cmocka_unit_test(zen_and_neoverse_have_theirs),
	  cmocka_unit_test(hybrid_cpu_has_an_encoding_for_each_kind_of_core),
	  cmocka_unit_test(slow_loads_come_from_pebs_or_ibs),
	  cmocka_unit_test(events_as_users_name_them))
