/* The fields of HotSpot that are read, under the names that its versions have for them. */
#pragma once

#include "base/cursor.h"
#include "runtimes/jvm/structs.h"

/* No stack can be walked without these. */
#define NEEDED_FIELDS(X)                                                                        \
	X(call_stub_return, "StubRoutines::_call_stub_return_address")                          \
	X(interpreter, "AbstractInterpreter::_code")                                            \
	X(major_version, "Abstract_VM_Version::_vm_major_version")                              \
	X(queue_buffer, "StubQueue::_stub_buffer")                                              \
	X(queue_end, "StubQueue::_queue_end")                                                   \
	X(codelet_size, "InterpreterCodelet::_size")                                            \
	X(codelet_description, "InterpreterCodelet::_description")                              \
	X(code_heaps, "CodeCache::_heaps CodeCache::_heap")                                     \
	X(list_length, "GrowableArrayBase::_len GenericGrowableArray::_len")                    \
	X(list_items, "GrowableArray<int>::_data")                                              \
	X(heap_memory, "CodeHeap::_memory")                                                     \
	X(heap_segment_map, "CodeHeap::_segmap")                                                \
	X(heap_segment_shift, "CodeHeap::_log2_segment_size")                                   \
	X(space_start, "VirtualSpace::_low")                                                    \
	X(space_limit, "VirtualSpace::_high_boundary")                                          \
	X(block_is_used, "HeapBlock::Header::_used")                                            \
	X(blob_name, "CodeBlob::_name")                                                         \
	X(blob_size, "CodeBlob::_size")                                                         \
	X(blob_frame_words, "CodeBlob::_frame_size")                                            \
	X(blob_code, "CodeBlob::_code_begin CodeBlob::_code_offset")                            \
	X(blob_code_end, "CodeBlob::_data_offset")                                              \
	X(compiled_method, "CompiledMethod::_method nmethod::_method")                          \
	X(compile_id, "nmethod::_compile_id")                                                   \
	X(compile_level, "nmethod::_comp_level")                                                \
	X(deopt_handler, "CompiledMethod::_deopt_handler_begin nmethod::_deopt_handler_offset " \
			 "nmethod::_deoptimize_offset nmethod::_deopt_handler_entry_offset")    \
	X(own_stubs, "nmethod::_stub_offset")                                                   \
	X(original_pc, "nmethod::_orig_pc_offset")                                              \
	X(pcs, "nmethod::_scopes_pcs_offset")                                                   \
	X(pcs_end, "nmethod::_dependencies_offset nmethod::_scopes_data_offset")                \
	X(scopes, "CompiledMethod::_scopes_data_begin nmethod::_scopes_data_offset")            \
	X(metadata, "nmethod::_metadata_offset CodeBlob::_relocation_size")                     \
	X(pc_offset, "PcDesc::_pc_offset")                                                      \
	X(pc_scope, "PcDesc::_scope_decode_offset")                                             \
	X(method_body, "Method::_constMethod")                                                  \
	X(body_pool, "ConstMethod::_constants")                                                 \
	X(body_flags, "ConstMethod::_flags ConstMethod::_flags._flags")                         \
	X(body_code_size, "ConstMethod::_code_size")                                            \
	X(body_words, "ConstMethod::_constMethod_size")                                         \
	X(body_stack_words, "ConstMethod::_max_stack")                                          \
	X(body_name, "ConstMethod::_name_index")                                                \
	X(body_signature, "ConstMethod::_signature_index")                                      \
	X(pool_class, "ConstantPool::_pool_holder")                                             \
	X(class_pool, "InstanceKlass::_constants")                                              \
	X(class_name, "Klass::_name")                                                           \
	X(class_super, "Klass::_super")                                                         \
	X(class_mirror, "Klass::_java_mirror")                                                  \
	X(symbol_length, "Symbol::_length")                                                     \
	X(symbol_body, "Symbol::_body")                                                         \
	X(array_length, "Array<int>::_length")                                                  \
	X(array_bytes, "Array<u1>::_data")

#define OPTIONAL_FIELDS(X)                                                                       \
	X(single_code_heap, "CodeCache::_heap")                                                  \
	X(blob_oop_maps, "CodeBlob::_oop_maps")                                                  \
	X(oop_map_count, "ImmutableOopMapSet::_count OopMapSet::_om_count")                      \
	X(blob_mutable_data, "CodeBlob::_mutable_data")                                          \
	X(immutable_data, "nmethod::_immutable_data")                                            \
	X(metadata_offset, "nmethod::_metadata_offset")                                          \
	X(deopt_handle_handler,                                                                  \
	  "CompiledMethod::_deopt_mh_handler_begin nmethod::_deopt_mh_handler_offset "           \
	  "nmethod::_deoptimize_mh_offset")                                                      \
	X(pool_source, "ConstantPool::_source_file_name_index")                                  \
	X(class_source, "InstanceKlass::_source_file_name_index")                                \
	X(class_field_table, "InstanceKlass::_fields")                                           \
	X(class_field_stream, "InstanceKlass::_fieldinfo_stream")                                \
	X(own_symbols, "Symbol::_vm_symbols[0] vmSymbols::_symbols[0]")                          \
	X(mirrored_class, "java_lang_Class::_klass_offset")                                      \
	X(object_base,                                                                           \
	  "CompressedOops::_base CompressedOops::_narrow_oop._base Universe::_narrow_oop._base") \
	X(object_shift, "CompressedOops::_shift CompressedOops::_narrow_oop._shift "             \
			"Universe::_narrow_oop._shift")                                          \
	X(class_base,                                                                            \
	  "CompressedKlassPointers::_base CompressedKlassPointers::_narrow_klass._base "         \
	  "Universe::_narrow_klass._base")                                                       \
	X(class_shift,                                                                           \
	  "CompressedKlassPointers::_shift CompressedKlassPointers::_narrow_klass._shift "       \
	  "Universe::_narrow_klass._shift")                                                      \
	X(flags, "JVMFlag::flags Flag::flags")                                                   \
	X(flag_count, "JVMFlag::numFlags Flag::numFlags")                                        \
	X(flag_name, "JVMFlag::_name Flag::_name")                                               \
	X(flag_value, "JVMFlag::_addr Flag::_addr")                                              \
	X(flag_origin, "JVMFlag::_flags Flag::_flags")                                           \
	X(counters, "PerfMemory::_start")                                                        \
	X(counters_end, "PerfMemory::_top")                                                      \
	X(thread_stack_end, "JavaThread::_stack_base")                                           \
	X(thread_stack_size, "JavaThread::_stack_size")                                          \
	X(thread_anchor, "JavaThread::_anchor")                                                  \
	X(anchor_sp, "JavaFrameAnchor::_last_Java_sp")                                           \
	X(thread_object, "JavaThread::_threadObj")                                               \
	X(thread_entering,                                                                       \
	  "JavaThread::_current_pending_monitor Thread::_current_pending_monitor")               \
	X(thread_awaiting,                                                                       \
	  "JavaThread::_current_waiting_monitor Thread::_current_waiting_monitor")               \
	X(thread_owner_id, "JavaThread::_monitor_owner_id")                                      \
	X(thread_locks, "JavaThread::_lock_stack")                                               \
	X(locks_top, "LockStack::_top")                                                          \
	X(locks_base, "LockStack::_base[0]")                                                     \
	X(monitor_object, "ObjectMonitor::_object")                                              \
	X(monitor_owner, "ObjectMonitor::_owner")

#define NEEDED_TYPES(X)             \
	X(block_size, "HeapBlock")  \
	X(compiled_size, "nmethod") \
	X(pc_size, "PcDesc")        \
	X(body_size, "ConstMethod") \
	X(pool_size, "ConstantPool")

struct layout {
#define X(member, names) struct vm_field member;
	NEEDED_FIELDS(X)
	OPTIONAL_FIELDS(X)
#undef X
#define X(member, name) uint64_t member;
	NEEDED_TYPES(X)
#undef X
	uint64_t flag_size, heap_size;
	uint32_t java_version; /* which decides what VMStructs leaves out */
};

/* Returns the name of something that is needed and missing, or NULL. */
const char *layout_init(struct layout *layout, const struct vm_structs *structs,
			struct remote *memory);

/* Of a copy of the object. These give 0 where there is nothing to read. */
static inline uint64_t field_in(struct bytes object, struct vm_field field)
{
	struct cursor cursor = cursor_at(object, field.at);
	return take_unsigned(&cursor, field.size);
}

static inline uint64_t field_at(struct remote *memory, uint64_t object, struct vm_field field)
{
	return object ? remote_number(memory, object + field.at, field.size) : 0;
}

static inline uint64_t static_field(struct remote *memory, struct vm_field field)
{
	return remote_number(memory, field.at, field.size);
}

/* HotSpot's variable-length integer, UNSIGNED5. Since Java 20 it avoids the byte 0. */
static inline uint32_t take_packed(const struct layout *layout, struct cursor *cursor)
{
	enum {
		FIRST_HIGH_BYTE = 192,
		BITS_PER_BYTE = 6,
		MOST_BYTES = 5
	};
	uint32_t excluded = layout->java_version >= 20, sum = 0;
	for (unsigned i = 0; i < MOST_BYTES; i++) {
		uint32_t byte = take_u8(cursor);
		sum += (byte - excluded) << BITS_PER_BYTE * i;
		if (byte < FIRST_HIGH_BYTE)
			break;
	}
	return sum;
}
