#include "capture/link.h"

#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/cursor.h"

enum {
	CHUNK_SIZE = 64 << 10,
	SURE_TO_FIT = 4096, /* in a pipe that has any room */
	TURN_MS = 1000,
	PULSE_SECONDS = 5,
};

enum frame_kind {
	FRAME_DATA,
	FRAME_END,
	FRAME_TAKEN,   /* so many bytes have left the window */
	FRAME_REFUSED, /* nobody reads the channel any more */
	FRAME_PULSE,
};

struct frame_header {
	uint16_t kind, channel;
	uint32_t size;
};

static bool is_two_way(enum channel_id id)
{
	return id <= CHANNEL_FILES;
}

static size_t window_of(enum channel_id id)
{
	return is_two_way(id) ? 32 * CHUNK_SIZE : 2 * CHUNK_SIZE;
}

static bool is_passing(ssize_t outcome)
{
	return outcome < 0 && (errno == EAGAIN || errno == EINTR);
}

void link_init(struct link *link, int in, int out)
{
	*link = (struct link){in, out};
	array_each(channel, link->channels)
		*channel = (struct channel){-1, -1, .left = SIZE_MAX};
}

void link_deinit(struct link *link)
{
	array_each(channel, link->channels) {
		close_descriptor(&channel->source);
		close_descriptor(&channel->sink);
		buffer_deinit(&channel->unwritten);
	}
	buffer_deinit(&link->received);
	buffer_deinit(&link->unsent);
}

static void put_frame(struct link *link, enum frame_kind kind, enum channel_id id, size_t size)
{
	struct frame_header header = {kind, id, size};
	put_bytes(&link->unsent, bytes_of(&header, sizeof(header)));
}

void link_keep_alive(struct link *link)
{
	if (clock_now() < link->next_pulse || link->unsent.count)
		return;
	put_frame(link, FRAME_PULSE, 0, 0);
	link->next_pulse = clock_now() + PULSE_SECONDS * NS_PER_SECOND;
}

static void end_source(struct link *link, enum channel_id id)
{
	close_descriptor(&link->channels[id].source);
	put_frame(link, FRAME_END, id, 0);
}

void link_cut_source(struct link *link, enum channel_id id)
{
	struct channel *channel = &link->channels[id];
	int waiting = 0;
	ioctl(channel->source, FIONREAD, &waiting);
	channel->left = waiting;
	if (!waiting && channel->source >= 0)
		end_source(link, id);
}

static void read_source(struct link *link, enum channel_id id)
{
	struct channel *channel = &link->channels[id];
	uint8_t chunk[CHUNK_SIZE];
	struct bytes got;
	if (id == CHANNEL_CAPTURE && link->read_capture) {
		got = link->read_capture(link->context, channel->source);
	} else {
		ssize_t size = read(channel->source, chunk, MIN(sizeof(chunk), channel->left));
		if (is_passing(size))
			return;
		got = bytes_of(chunk, MAX(size, 0));
	}
	put_frame(link, FRAME_DATA, id, got.size);
	put_bytes(&link->unsent, got);
	channel->in_flight += got.size;
	channel->left -= got.size;
	if (!got.size || !channel->left)
		end_source(link, id);
}

/* A standard stream is shared with others, so it stays blocking and gets no more than must fit. */
static void write_sink(struct link *link, enum channel_id id)
{
	struct channel *channel = &link->channels[id];
	size_t most = is_two_way(id) ? SIZE_MAX : SURE_TO_FIT;
	ssize_t size =
		write(channel->sink, channel->unwritten.items, MIN(channel->unwritten.count, most));
	if (size >= 0) {
		buffer_drop_front(&channel->unwritten, size);
		put_frame(link, FRAME_TAKEN, id, size);
	} else if (!is_passing(size)) {
		close_descriptor(&channel->sink);
		channel->unwritten.count = 0;
		put_frame(link, FRAME_REFUSED, id, 0);
	}
}

/* The capture ends last, so that a summary comes after all that the program wrote. */
static void close_ended_sinks(struct link *link)
{
	const struct channel *all = link->channels;
	for (enum channel_id id = CHANNEL_COUNT; id-- > 0;) {
		struct channel *channel = &link->channels[id];
		if (!channel->has_ended || channel->unwritten.count || channel->sink < 0 ||
		    (id == CHANNEL_CAPTURE &&
		     MAX(all[CHANNEL_OUTPUT].sink, all[CHANNEL_ERRORS].sink) >= 0))
			continue;
		if (is_two_way(id))
			shutdown(channel->sink, SHUT_WR);
		close_descriptor(&channel->sink);
	}
}

static bool accept_frame(struct link *link, struct frame_header header, struct bytes data)
{
	struct channel *channel = &link->channels[header.channel];
	if (header.kind == FRAME_DATA && channel->sink >= 0)
		put_bytes(&channel->unwritten, data);
	if (header.kind == FRAME_TAKEN)
		channel->in_flight -= MIN(channel->in_flight, (size_t)header.size);
	if (header.kind == FRAME_REFUSED)
		close_descriptor(&channel->source);
	channel->has_ended |= header.kind == FRAME_END;
	return channel->unwritten.count <= window_of(header.channel) + CHUNK_SIZE;
}

static bool receive_frames(struct link *link)
{
	uint8_t chunk[4 * CHUNK_SIZE];
	ssize_t size = read(link->in, chunk, sizeof(chunk));
	if (size <= 0)
		return is_passing(size);
	link->silent_seconds = 0;
	put_bytes(&link->received, bytes_of(chunk, size));
	struct cursor cursor = cursor_over(buffer_bytes(&link->received));
	size_t taken = 0;
	for (;; taken = cursor.offset) {
		struct frame_header header;
		header.kind = take_u16(&cursor);
		header.channel = take_u16(&cursor);
		header.size = take_u32(&cursor);
		size_t length = header.kind == FRAME_DATA ? header.size : 0;
		if (header.kind > FRAME_PULSE || header.channel >= CHANNEL_COUNT ||
		    length > CHUNK_SIZE)
			return false;
		struct bytes data = take_bytes(&cursor, length);
		if (cursor.failed)
			break;
		if (!accept_frame(link, header, data))
			return false;
	}
	buffer_drop_front(&link->received, taken);
	return true;
}

static bool send_frames(struct link *link)
{
	ssize_t size = write(link->out, link->unsent.items, link->unsent.count);
	if (size > 0)
		buffer_drop_front(&link->unsent, size);
	return size >= 0 || is_passing(size);
}

bool link_turn(struct link *link)
{
	/* All windows together are smaller, so only a peer that breaks the rules gets this far. */
	enum {
		LARGEST_BACKLOG = 16 << 20
	};
	struct {
		struct pollfd in, out, sources[CHANNEL_COUNT], sinks[CHANNEL_COUNT];
	} watched = {{link->in, POLLIN}, {link->unsent.count ? link->out : -1, POLLOUT}};
	for (enum channel_id id = 0; id < CHANNEL_COUNT; id++) {
		const struct channel *channel = &link->channels[id];
		watched.sources[id] = (struct pollfd){
			channel->in_flight < window_of(id) ? channel->source : -1, POLLIN};
		watched.sinks[id] =
			(struct pollfd){channel->unwritten.count ? channel->sink : -1, POLLOUT};
	}
	link->silent_seconds += !poll((struct pollfd *)&watched, 2 + 2 * CHANNEL_COUNT, TURN_MS);
	for (enum channel_id id = 0; id < CHANNEL_COUNT; id++) {
		if (watched.sources[id].revents)
			read_source(link, id);
		if (watched.sinks[id].revents)
			write_sink(link, id);
	}
	/* What has arrived is read to its end, also if the peer can no longer be written to. */
	bool goes_on = watched.in.revents ? receive_frames(link) : true;
	goes_on &= !watched.out.revents || send_frames(link) || watched.in.revents;
	close_ended_sinks(link);
	return goes_on && link->unsent.count < LARGEST_BACKLOG;
}

void link_deliver_rest(struct link *link)
{
	const struct channel *channel = &link->channels[CHANNEL_CAPTURE];
	while (channel->unwritten.count) {
		poll(&(struct pollfd){channel->sink, POLLOUT}, 1, -1);
		write_sink(link, CHANNEL_CAPTURE);
	}
}
