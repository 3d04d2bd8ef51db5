#include "engines/perf/news.h"

#include <linux/perf_event.h>

enum {
	BUILD_ID_ROOM = 20
};

static void take_identity(uint16_t flags, struct cursor *body, struct mapping_news *news)
{
	if (flags & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		size_t size = take_u32(body) & 0xff;
		news->build_id = bytes_up_to(take_bytes(body, BUILD_ID_ROOM), size);
	} else {
		news->device = take_u64(body);
		news->inode = take_u64(body);
		take_u64(body); /* the inode's generation */
	}
	take_u64(body); /* protection and flags */
}

struct mapping_news perf_take_mapping(uint32_t type, uint16_t flags, struct cursor *body)
{
	struct mapping_news news = {.pid = take_u32(body)};
	news.is_of_data = flags & PERF_RECORD_MISC_MMAP_DATA;
	news.tid = take_u32(body);
	news.start.v = take_u64(body);
	news.size = take_u64(body);
	news.file_offset = take_u64(body);
	if (type == PERF_RECORD_MMAP2)
		take_identity(flags, body, &news);
	news.path = take_cstr(body);
	return news;
}

struct task_news perf_take_task(uint32_t type, uint16_t flags, struct cursor *body)
{
	struct task_news news = {.pid = take_u32(body)};
	if (type == PERF_RECORD_COMM) {
		news.change = flags & PERF_RECORD_MISC_COMM_EXEC ? TASK_EXECUTED : TASK_RENAMED;
		news.tid = take_u32(body);
		news.name = take_cstr(body);
	} else {
		news.change = type == PERF_RECORD_FORK ? TASK_STARTED : TASK_ENDED;
		news.parent_pid = take_u32(body);
		news.tid = take_u32(body);
		news.parent_tid = take_u32(body);
	}
	return news;
}
