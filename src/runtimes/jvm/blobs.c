#include "runtimes/jvm/blobs.h"

#include "base/clock.h"
#include "base/text.h"

enum {
	MOST_HEAPS = 8,
	FREE_SEGMENT = 0xff,
	MAP_WINDOW = 512,
	LARGEST_HEAP_OBJECT = 1024,
	LARGEST_BLOB = 64 << 20,
	LARGEST_PC_TABLE = 4 << 20,
	/* To be freed, code must fall out of use, leave all stacks, and then be swept. */
	TRUST_PERIOD = 50 * NS_PER_MS,
};

static void add_heap(struct blobs *blobs, uint64_t heap)
{
	struct remote *memory = blobs->vm->memory;
	const struct layout *layout = &blobs->vm->layout;
	struct runtime *runtime = blobs->vm->runtime;
	struct code_heap found = {
		field_at(memory, heap + layout->heap_memory.at, layout->space_start),
		field_at(memory, heap + layout->heap_memory.at, layout->space_limit),
		field_at(memory, heap + layout->heap_segment_map.at, layout->space_start),
		field_at(memory, heap, layout->heap_segment_shift) % 16, .address = heap};
	vector_push(&blobs->heaps, found);
	runtime->code_start.v = MIN(runtime->code_start.v ?: found.start, found.start);
	runtime->code_end.v = MAX(runtime->code_end.v, found.end);
}

void blobs_init(struct blobs *blobs, struct vm *vm)
{
	*blobs = (struct blobs){vm};
	uint64_t heaps = static_field(vm->memory, vm->layout.code_heaps);
	if (vm->layout.single_code_heap.size) {
		add_heap(blobs, heaps);
		return;
	}
	uint64_t items = field_at(vm->memory, heaps, vm->layout.list_items);
	uint64_t count = field_at(vm->memory, heaps, vm->layout.list_length);
	for (uint64_t i = 0; i < count && i < MOST_HEAPS; i++)
		add_heap(blobs, remote_word(vm->memory, items + i * sizeof(uint64_t)));
}

static void retire(struct blob *blob)
{
	blob->is_gone = true;
	vector_free(&blob->pcs);
	map_deinit(&blob->shape_by_pc);
	map_deinit(&blob->other_calls);
}

void blobs_deinit(struct blobs *blobs)
{
	vector_each(blob, &blobs->all)
		retire(*blob);
	vector_free(&blobs->all);
	map_deinit(&blobs->by_address);
	map_deinit(&blobs->by_segment);
	map_deinit(&blobs->by_familiar_call);
	vector_each(heap, &blobs->heaps)
		buffer_deinit(&heap->object);
	vector_free(&blobs->heaps);
	buffer_deinit(&blobs->scratch);
}

/* Each byte of the map says how many segments to go back towards the start of the block. */
static uint64_t find_address(struct vm *vm, const struct code_heap *heap, uint64_t segment)
{
	uint8_t window[MAP_WINDOW] = {0};
	for (uint64_t first = UINT64_MAX;;) {
		if (segment < first) {
			first = segment - MIN(segment, sizeof(window) - 1);
			if (!remote_read(vm->memory, heap->segment_map + first, window,
					 segment - first + 1))
				return 0;
		}
		uint8_t back = window[segment - first];
		if (back == FREE_SEGMENT || back > segment)
			return 0;
		if (!back)
			return heap->start + (segment << heap->segment_shift) +
			       vm->layout.block_size;
		segment -= back;
	}
}

/* Empty unless the block is in use. */
static struct bytes read_header(struct vm *vm, uint64_t address, struct buffer *buffer)
{
	const struct layout *layout = &vm->layout;
	struct bytes block = remote_read_some(vm->memory, address - layout->block_size,
					      layout->block_size + layout->compiled_size, buffer);
	struct cursor header = cursor_at(block, layout->block_size);
	return take_bytes(&header,
			  field_in(block, layout->block_is_used) ? cursor_left(&header) : 0);
}

static uint64_t identity_of(const struct layout *layout, struct bytes header, bool is_method)
{
	return hash_integer(field_in(header, layout->blob_name)) ^
	       pack_pair(field_in(header, layout->blob_size),
			 is_method ? field_in(header, layout->compile_id) : 0);
}

bool blob_is_alive(struct blobs *blobs, const struct blob *blob)
{
	struct bytes header = read_header(blobs->vm, blob->address, &blobs->scratch);
	return header.size &&
	       identity_of(&blobs->vm->layout, header, blob_is_method(blob)) == blob->identity;
}

/* Some versions have a pointer where others have an offset from `base`. */
static uint64_t address_in(struct bytes header, struct vm_field field, uint64_t base)
{
	return field_in(header, field) + (field.size == sizeof(uint64_t) ? 0 : base);
}

static void read_pcs(struct vm *vm, struct blob *blob, uint64_t start, uint64_t end)
{
	const struct layout *layout = &vm->layout;
	AUTO(buffer) struct buffer table = {0};
	struct cursor entries = cursor_over(remote_read_some(
		vm->memory, start, MIN(end - start, (uint64_t)LARGEST_PC_TABLE), &table));
	/* The first and the last entries only mark the ends. */
	for (struct bytes entry; (entry = take_bytes(&entries, layout->pc_size)).size;) {
		struct described_pc pc = {field_in(entry, layout->pc_offset),
					  field_in(entry, layout->pc_scope)};
		if (pc.scope && pc.offset <= blob->code_end - blob->code_start)
			vector_push(&blob->pcs, pc);
	}
}

static void read_compilation(struct vm *vm, struct blob *blob, struct bytes header)
{
	const struct layout *layout = &vm->layout;
	blob->method = field_in(header, layout->compiled_method);
	blob->compile_id = field_in(header, layout->compile_id);
	if (blob->kind != BLOB_COMPILED)
		return;
	uint64_t fixed = field_in(header, layout->immutable_data) ?: blob->address;
	uint64_t changing = layout->metadata_offset.size
				    ? blob->address
				    : field_in(header, layout->blob_mutable_data);
	blob->level = field_in(header, layout->compile_level);
	blob->scopes = address_in(header, layout->scopes, fixed);
	blob->metadata = address_in(header, layout->metadata, changing);
	blob->deopt_handlers[0] = address_in(header, layout->deopt_handler, blob->address);
	blob->deopt_handlers[1] = address_in(header, layout->deopt_handle_handler, blob->address);
	blob->own_stubs = address_in(header, layout->own_stubs, blob->address);
	blob->original_pc_at = field_in(header, layout->original_pc);
	blob->safepoints = field_at(vm->memory, field_in(header, layout->blob_oop_maps),
				    layout->oop_map_count);
	read_pcs(vm, blob, address_in(header, layout->pcs, fixed),
		 address_in(header, layout->pcs_end, fixed));
}

static enum blob_kind kind_of(const char *name)
{
	return text_equal(name, "nmethod")	    ? BLOB_COMPILED
	       : text_equal(name, "native nmethod") ? BLOB_NATIVE_WRAPPER
	       : text_starts_with(name, "I2C/C2I")  ? BLOB_ADAPTER
						    : BLOB_STUB;
}

static struct blob *read_blob(struct blobs *blobs, uint64_t address)
{
	struct vm *vm = blobs->vm;
	const struct layout *layout = &vm->layout;
	AUTO(buffer) struct buffer bytes = {0}, text = {0};
	struct bytes header = read_header(vm, address, &bytes);
	const char *name = remote_text(vm->memory, field_in(header, layout->blob_name), &text);
	int32_t frame_words = (int32_t)field_in(header, layout->blob_frame_words);
	struct blob blob = {kind_of(name),
			    .address = address,
			    .code_start = address_in(header, layout->blob_code, address),
			    .code_end = address_in(header, layout->blob_code_end, address),
			    .frame_size = MAX(frame_words, 0) * sizeof(uint64_t),
			    .checked_at = vm->now};
	if (!*name || blob.code_end - blob.code_start > LARGEST_BLOB)
		return NULL;
	blob.identity = identity_of(layout, header, blob_is_method(&blob));
	if (blob_is_method(&blob))
		read_compilation(vm, &blob, header);
	else
		blob.name = arena_strdup(&vm->arena, name);
	if (blob_is_alive(blobs, &blob))
		return *vector_push(&blobs->all,
				    (struct blob *)arena_copy(&vm->arena, &blob, sizeof(blob)));
	retire(&blob);
	return NULL;
}

static struct blob *blob_at(struct blobs *blobs, uint64_t address)
{
	struct blob *known = map_get_pointer(&blobs->by_address, address);
	if (known && !known->is_gone && blob_is_alive(blobs, known))
		return known;
	struct blob *blob = read_blob(blobs, address);
	if (!blob)
		return NULL;
	if (known)
		retire(known);
	map_put_pointer(&blobs->by_address, address, blob);
	return blob;
}

/*
 * A heap's object has its free list and its counts, so it changes when code comes or goes. Only one
 * blob that took the very place of another could go unseen, and that counts as a compilation.
 */
static void notice_changes(struct blobs *blobs, struct code_heap *heap)
{
	struct vm *vm = blobs->vm;
	if (heap->read_at == vm->now)
		return;
	heap->read_at = vm->now;
	if (blobs->compiles_read_at != vm->now)
		blobs->compiles = remote_word(vm->memory, blobs->compile_counter);
	blobs->compiles_read_at = vm->now;
	struct bytes object = remote_read_some(
		vm->memory, heap->address,
		blobs->compiles ? MIN(vm->layout.heap_size, (uint64_t)LARGEST_HEAP_OBJECT) : 0,
		&blobs->scratch);
	if (object.size && bytes_equal(object, buffer_bytes(&heap->object)) &&
	    blobs->compiles == heap->compiles)
		return;
	heap->changes++;
	heap->compiles = blobs->compiles;
	heap->object.count = 0;
	put_bytes(&heap->object, object);
}

static struct blob *look_up(struct blobs *blobs, struct code_heap *heap, uint64_t pc, bool is_call)
{
	struct vm *vm = blobs->vm;
	uint64_t segment = pc >> heap->segment_shift;
	struct blob *known = is_call ? map_get_pointer(&blobs->by_familiar_call, pc + 1) : NULL;
	if (known && !known->is_gone)
		known->familiar_call = pc + 1;
	else
		known = map_get_pointer(&blobs->by_segment, segment);
	known = known && !known->is_gone ? known : NULL;
	if (known &&
	    known->checked_at +
			    (is_call && blob_describes_call(known, pc + 1) ? TRUST_PERIOD : 0) >=
		    vm->sample_time)
		return known;
	notice_changes(blobs, heap);
	struct blob *blob =
		known && (known->heap_changes == heap->changes || blob_is_alive(blobs, known))
			? known
			: blob_at(blobs, find_address(vm, heap,
						      (pc - heap->start) >> heap->segment_shift));
	/* Nothing has taken the place of one that is gone, so the sample came before. */
	if (!blob)
		return known;
	if (known && known != blob) {
		blob->sure_from = known->checked_at + TRUST_PERIOD >= vm->sample_time
					  ? vm->now
					  : blob->sure_from;
		vm->stirred_at = vm->now;
		retire(known);
	}
	blob->checked_at = vm->now;
	blob->heap_changes = heap->changes;
	if (blob != known)
		map_put_pointer(&blobs->by_segment, segment, blob);
	return blob;
}

/* Code that is newer than all that was known in time, in a place that was in use, may postdate it.
 */
static bool could_be_sampled(struct blobs *blobs, struct code_heap *heap, const struct blob *blob)
{
	if (vm_sample_is_stale(blobs->vm))
		return blob->compile_id <= blobs->newest_compile_id ||
		       blob->address > heap->highest_blob;
	blobs->newest_compile_id = MAX(blobs->newest_compile_id, blob->compile_id);
	heap->highest_blob = MAX(heap->highest_blob, blob->address);
	return true;
}

struct blob *blobs_find(struct blobs *blobs, uint64_t pc, bool is_call)
{
	vector_each(heap, &blobs->heaps) {
		struct blob *blob = pc >= heap->start && pc < heap->end
					    ? look_up(blobs, heap, pc, is_call)
					    : NULL;
		if (blob && pc >= blob->code_start && pc < blob->code_end &&
		    blobs->vm->sample_time >= blob->sure_from &&
		    could_be_sampled(blobs, heap, blob))
			return blob;
	}
	return NULL;
}

const struct described_pc *blob_description(const struct blob *blob, uint64_t pc)
{
	const struct described_pc *before = vector_floor(&blob->pcs, offset, pc - blob->code_start);
	size_t next = before ? before + 1 - blob->pcs.items : 0;
	return next < blob->pcs.count ? &blob->pcs.items[next] : NULL;
}

bool blob_describes_call(const struct blob *blob, uint64_t return_address)
{
	if (blob->familiar_call && return_address == blob->familiar_call)
		return true;
	const struct described_pc *pc =
		vector_floor(&blob->pcs, offset, return_address - blob->code_start);
	return pc && pc->offset == return_address - blob->code_start;
}
