/* The numbers, sparse arrays and hash tables that ReadyToRun's sections are made of. */
#pragma once

#include "base/cursor.h"
#include "base/vector.h"

typedef VECTOR(struct cursor) cursor_list;

uint32_t take_native_number(struct cursor *cursor);
uint32_t native_array_count(struct bytes array);
/* A cursor over the array, at the item; a failed one if there is none. */
struct cursor native_array_at(struct bytes array, uint32_t index);
/* Adds a cursor at each of its values. */
void native_table_list(struct bytes table, cursor_list *values);
