/*
 * Reads Java objects. They move, and a collector may leave old references about, so a field is read
 * only from an object whose class has one of that name.
 */
#pragma once

#include "runtimes/jvm/flags.h"

struct heap {
	struct vm *vm;
	struct pointer_form root_form, field_form, class_form;
	uint32_t reference_size;
	uint32_t class_at, class_size, class_bits_below; /* in an object's header */
	uint32_t header_size;
	struct map offset_by_field;
};

void heap_init(struct heap *heap, struct vm *vm, const struct flags *flags);
void heap_deinit(struct heap *heap);
/* After classes have been unloaded. */
void heap_forget_fields(struct heap *heap);

/* All of these give 0 on failure, and for an object of 0. */
uint64_t heap_class_in_header(const struct heap *heap, uint64_t header_word);
uint64_t heap_class_of(struct heap *heap, uint64_t object);
/* `name` is a literal. The field may be inherited. */
uint32_t heap_field_offset(struct heap *heap, uint64_t class, const char *name);
uint64_t heap_reference(struct heap *heap, uint64_t object, const char *name);
/* What a field of the JVM's own refers to; through a handle, from the given version on. */
uint64_t heap_root(struct heap *heap, uint64_t value, uint32_t first_version_with_handle);
/* Appends a String. */
void heap_put_string(struct heap *heap, uint64_t string, struct buffer *out);
