#include "agent/unwinding/rules.h"

#include <sys/mman.h>

#include "agent/symbols.h"
#include "unwind/cfi.h"
#include "unwind/guess.h"

struct known_module {
	struct known_module *next;
	uintptr_t start, end, bias;
	uint32_t object;
	bool is_gone, is_of_loader;
	struct frame_table frames;
};

struct known_call {
	struct known_call *next;
	uint64_t caller, callee;
	bool fits;
};

struct generated_site {
	struct generated_site *next;
	struct known_site *site;
};

enum {
	SITE_BUCKET_BITS = 16,
	PAGE_BUCKETS = 4096,
	CALL_BUCKET_BITS = 10,
};

uint32_t rules_generation;
static struct known_module *modules;
static struct known_site *sites[1 << SITE_BUCKET_BITS];
static struct known_call *calls[1 << CALL_BUCKET_BITS];
static struct generated_site *generated_by_page[PAGE_BUCKETS];
static bool has_methods;

/* The walker wants one only where the frame pointer is unknown, which here it never is. */
const struct unwind_rule *guess_rule_blindly(enum instruction_set isa)
{
	(void)isa;
	static const struct unwind_rule none = {.origin = RULE_ASSUMED_FRAME_POINTER};
	return &none;
}

/* The table is a copy, so it stays readable whatever the program unmaps. */
static void map_frame_table(struct known_module *module, int fd)
{
	long size = SYSTEM_CALL(lseek, fd, 0, SEEK_END);
	long address = SYSTEM_CALL(mmap, 0, size, PROT_READ, MAP_PRIVATE, fd);
	if (address < 0)
		return;
	const struct agent_frame_table *table = (const void *)address;
	struct frame_index_entry *index = (struct frame_index_entry *)(table + 1);
	module->frames.eh_frame =
		(struct frame_section){bytes_of(index + table->index_count, table->size),
				       {table->address},
				       true,
				       NATIVE_ISA,
				       {index, table->index_count}};
}

static struct known_module *learn_module(uintptr_t pc)
{
	struct question question = {{.question = ASK_MODULE, .values = {pc}}};
	const uint64_t *answer = question.message.values;
	if (!link_ask(&question) || !answer[3])
		return NULL;
	struct known_module *module = SHARED_LOAD(modules);
	while (module && (module->object != answer[3] || module->start != answer[0] ||
			  module->end != answer[1]))
		module = module->next;
	if (module) {
		module->is_gone = false;
	} else if ((module = take_memory(sizeof(*module)))) {
		*module = (struct known_module){NULL,	   answer[0],
						answer[1], answer[2],
						answer[3], .is_of_loader = question.file >= 0};
		if (question.file >= 0)
			map_frame_table(module, question.file);
		SHARED_PUSH(modules, module);
	}
	if (question.file >= 0)
		SYSTEM_CALL(close, question.file);
	return module;
}

static const struct known_module *module_of(uintptr_t pc)
{
	for (const struct known_module *module = SHARED_LOAD(modules); module;
	     module = module->next)
		if (!module->is_gone && pc >= module->start && pc < module->end)
			return module;
	return learn_module(pc);
}

/* What no table has, the collector reads off the instructions. */
static bool find_rule(const struct known_module *module, struct image_addr address, bool is_exact,
		      struct unwind_rule *rule)
{
	struct frame_entry entry;
	if (frame_table_find(&module->frames, address, &entry) &&
	    !(NATIVE_ISA == ISA_ARM64 && entry.is_signal_frame))
		return cfi_rule_at(&entry, address, rule);
	struct question question = {
		{.question = ASK_RULE, .values = {frame_word(module->object, address.v), is_exact}},
		.answer = {rule, sizeof(*rule)}};
	return link_ask(&question) && question.answer.iov_len;
}

/* Code of no file has a name and a rule if the program has told of it through the JIT API. */
static bool learn_generated(struct known_site *site, struct unwind_rule *rule)
{
	struct generated_site *entry = take_memory(sizeof(*entry));
	if (!entry)
		return false;
	entry->site = site;
	SHARED_PUSH(generated_by_page[(site->key >> 1) / SMALLEST_PAGE % PAGE_BUCKETS], entry);
	struct question question = {
		{.question = ASK_GENERATED, .values = {site->key >> 1, site->key & 1}},
		.answer = {rule, sizeof(*rule)}};
	if (!SHARED_LOAD(has_methods) || !link_ask(&question) || !question.message.values[0])
		return false;
	site->frame = frame_word(0, question.message.values[0]);
	return question.answer.iov_len;
}

static const struct unwind_rule *keep_rule(const struct unwind_rule *rule)
{
	void *kept = take_memory(unwind_rule_size(rule));
	return kept ? memcpy(kept, rule, unwind_rule_size(rule)) : NULL;
}

static void describe_rule(struct known_site *site, const struct unwind_rule *rule)
{
	struct unwind_rule brief = *rule;
	brief.count = 0;
	site->uses_fp = rule->cfa.source == REG_FP;
	site->is_plain = rule->cfa.kind == RECOVER_REGISTER_OFFSET &&
			 (site->uses_fp || rule->cfa.source == REG_SP) && !rule->is_signal_frame &&
			 !rule->guesses_sp;
	for (size_t i = 0; i < rule->count; i++) {
		const struct recovery *saved = &rule->registers[i];
		if (saved->target == REG_PC || saved->target == REG_FP || saved->target == REG_SP)
			site->is_plain &=
				saved->kind == RECOVER_LOAD_CFA_OFFSET && saved->target != REG_SP;
		if (saved->target == REG_PC)
			site->pc_offset = (int32_t)saved->offset;
		if (saved->target == REG_FP)
			site->fp_offset = (int32_t)saved->offset;
		site->loads_fp |= saved->target == REG_FP;
		if (saved->target == REG_PC || saved->target == REG_FP)
			brief.registers[brief.count++] = *saved;
	}
	site->brief_rule = site->is_plain ? keep_rule(&brief) : NULL;
	site->rule = keep_rule(rule);
	site->brief_rule = site->brief_rule ?: site->rule;
}

static struct known_site *find_known(struct known_site *site, uint64_t key)
{
	while (site && (site->key != key || site->is_replaced || site->module->is_gone))
		site = site->next;
	return site;
}

static __attribute__((noinline)) const struct known_site *learn_site(struct known_site **bucket,
								     uint64_t key)
{
	const struct known_module *module = module_of(key >> 1);
	/* A module that has come back brings its sites along. */
	struct known_site *site = find_known(SHARED_LOAD(*bucket), key);
	if (site || !module)
		return site;
	struct image_addr address = {module->is_of_loader ? (key >> 1) - module->bias : 0};
	site = take_memory(sizeof(*site));
	if (!site)
		return NULL;
	*site = (struct known_site){NULL, key, module, frame_word(module->object, address.v)};
	struct unwind_rule rule = {0};
	if (module->is_of_loader ? find_rule(module, address, key & 1, &rule)
				 : learn_generated(site, &rule))
		describe_rule(site, &rule);
	SHARED_PUSH(*bucket, site);
	return site;
}

const struct known_site *rules_find(uintptr_t pc, bool is_exact)
{
	uint64_t key = pc << 1 | is_exact;
	struct known_site **bucket = &sites[bucket_of(key, SITE_BUCKET_BITS)];
	return find_known(SHARED_LOAD(*bucket), key) ?: learn_site(bucket, key);
}

bool rules_confirm_call(uint64_t caller, uint64_t callee, enum rule_origin origin)
{
	struct known_call **bucket = &calls[bucket_of(caller * 31 + callee, CALL_BUCKET_BITS)];
	for (const struct known_call *call = SHARED_LOAD(*bucket); call; call = call->next)
		if (call->caller == caller && call->callee == callee)
			return call->fits;
	struct question question = {{.question = ASK_CALL, .values = {caller, callee, origin}}};
	struct known_call *call = link_ask(&question) ? take_memory(sizeof(*call)) : NULL;
	if (!call)
		return false;
	*call = (struct known_call){NULL, caller, callee, question.message.values[0]};
	SHARED_PUSH(*bucket, call);
	return call->fits;
}

void rules_forget_unloaded(void)
{
	for (struct known_module *module = SHARED_LOAD(modules); module; module = module->next) {
		if (!module->is_gone && module->is_of_loader && !module_is_loaded(module->bias)) {
			module->is_gone = true;
			SHARED_ADD(rules_generation, 1);
		}
	}
}

void rules_check_for_unloading(void)
{
	static uint64_t seen;
	uint64_t count = modules_unloaded();
	if (SHARED_LOAD(seen) != count) {
		rules_forget_unloaded();
		SHARED_STORE(seen, count);
	}
}

void rules_hear_of_method(uintptr_t start, size_t size)
{
	SHARED_STORE(has_methods, true);
	for (size_t i = 0; i < MIN(size / SMALLEST_PAGE + 2, (size_t)PAGE_BUCKETS); i++) {
		for (const struct generated_site *entry = SHARED_LOAD(
			     generated_by_page[(start / SMALLEST_PAGE + i) % PAGE_BUCKETS]);
		     entry; entry = entry->next) {
			if (!entry->site->is_replaced && (entry->site->key >> 1) - start < size) {
				entry->site->is_replaced = true;
				SHARED_ADD(rules_generation, 1);
			}
		}
	}
}
