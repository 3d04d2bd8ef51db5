/* The records are those of PKWARE's APPNOTE, section 4.3. An APK has none of ZIP64. */
#include "binary/zip_entry.h"

#include "base/cursor.h"
#include "base/file.h"

enum {
	END_SIGNATURE = 0x06054b50,
	LISTING_SIGNATURE = 0x02014b50,
	LOCAL_SIGNATURE = 0x04034b50,
	END_SIZE = 22,
	LOCAL_SIZE = 30,
	LONGEST_COMMENT = 0xffff,
	LARGEST_DIRECTORY = 64 << 20,
	METHOD_STORED = 0,
};

static struct bytes load(int fd, uint64_t offset, size_t size, struct arena *arena)
{
	void *data = arena_alloc(arena, size, 1);
	return bytes_of(data, MAX(pread(fd, data, size, (off_t)offset), 0));
}

static struct bytes load_directory(int fd, struct arena *arena)
{
	uint64_t size = file_stamp(fd).size,
		 reach = MIN(size, (uint64_t)END_SIZE + LONGEST_COMMENT);
	struct bytes tail = load(fd, size - reach, reach, arena);
	for (size_t end = tail.size; end >= END_SIZE; end--) {
		struct cursor record = cursor_at(tail, end - END_SIZE);
		if (take_u32(&record) != END_SIGNATURE)
			continue;
		take_u64(&record);
		uint32_t length = take_u32(&record), start = take_u32(&record);
		if (take_u16(&record) == tail.size - end && length <= LARGEST_DIRECTORY)
			return load(fd, start, length, arena);
	}
	return (struct bytes){0};
}

/* The padding that aligns the contents to a page is in the local header alone. */
static uint64_t start_of_contents(int fd, uint64_t header, struct arena *arena)
{
	struct cursor local = cursor_over(load(fd, header, LOCAL_SIZE, arena));
	bool is_sound = take_u32(&local) == LOCAL_SIGNATURE;
	take_bytes(&local, LOCAL_SIZE - 8);
	uint64_t start = header + LOCAL_SIZE + take_u16(&local);
	start += take_u16(&local);
	return is_sound && !local.failed ? start : UINT64_MAX;
}

struct zip_entry zip_entry_at(int fd, uint64_t offset, struct arena *arena)
{
	AUTO(arena) struct arena scratch = {0};
	struct bytes name = {0};
	uint64_t header = 0, size = 0;
	for (struct cursor listing = cursor_over(load_directory(fd, &scratch));
	     take_u32(&listing) == LISTING_SIGNATURE;) {
		take_bytes(&listing, 6);
		bool is_stored = take_u16(&listing) == METHOD_STORED;
		take_bytes(&listing, 12);
		uint32_t own_size = take_u32(&listing);
		uint32_t name_size = take_u16(&listing), rest_size = take_u16(&listing);
		rest_size += take_u16(&listing);
		take_u64(&listing);
		uint32_t own_header = take_u32(&listing);
		struct bytes own_name = take_bytes(&listing, name_size);
		take_bytes(&listing, rest_size);
		if (is_stored && own_header >= header && own_header <= offset) {
			header = own_header;
			size = own_size;
			name = own_name;
		}
	}
	uint64_t start = start_of_contents(fd, header, &scratch);
	return name.size && start <= offset && offset - start < size
		       ? (struct zip_entry){arena_copy(arena, name.data, name.size), start, size}
		       : (struct zip_entry){0};
}
