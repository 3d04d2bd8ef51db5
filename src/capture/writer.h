/* Queues records in memory and sends them as the socket takes them. */
#pragma once

#include "base/error.h"
#include "base/map.h"
#include "capture/record.h"
#include "model/listing.h"

struct capture_writer {
	int socket; /* borrowed */
	struct buffer unsent;
	struct buffer fields;
	VECTOR(int) unsent_files;
};

void capture_writer_init(struct capture_writer *writer, int socket);
void capture_writer_deinit(struct capture_writer *writer);

void capture_write(struct capture_writer *writer, const struct record *record);
/* `file` is -1, or a descriptor that stays open until it has been sent. */
void capture_write_object(struct capture_writer *writer, const struct code_object *object,
			  int file);
void capture_write_number(struct capture_writer *writer, enum fact_key key, uint64_t number);
void capture_write_text(struct capture_writer *writer, enum fact_key key, const char *text);
/* As the lines of a frame's record have it. */
void put_method_line(struct buffer *lines, struct method_line place);
/* One that is too large for a record is left out. */
void capture_write_listing(struct capture_writer *writer, object_id object,
			   const struct code_listing *listing);

/* Zeroed, it is empty and forgets nothing. */
struct stack_ids {
	struct map by_key;
	stack_id count;
	size_t most_remembered; /* past them it starts over, and a stack may get a second id */
};

/* For one that is new, under a hash of all its frames. */
stack_id capture_add_stack(struct capture_writer *writer, struct stack_ids *ids, uint64_t key,
			   struct stack stack);
/* Gives its id, and writes it if it is new to `ids`. */
stack_id capture_intern_stack(struct capture_writer *writer, struct stack_ids *ids,
			      struct stack stack);

/* Sends what it can, and waits for the peer only while more than `backlog` bytes are left. */
MUST_CHECK struct error *capture_flush(struct capture_writer *writer, size_t backlog);
