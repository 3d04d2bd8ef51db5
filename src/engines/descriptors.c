#include "engines/descriptors.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "base/text.h"
#include "engines/procfs.h"

/* Columns of the tables in /proc/net; see proc(5). */
enum {
	INET_LOCAL = 1,
	INET_REMOTE = 2,
	INET_INODE = 9,
	UNIX_INODE = 6,
	UNIX_PATH = 7,
	MOST_SOCKETS_KEPT = 1 << 16,
};

static const char *column(const char *line, size_t index)
{
	line += strspn(line, " ");
	while (index--) {
		line += strcspn(line, " ");
		line += strspn(line, " ");
	}
	return line;
}

/* ADDRESS:PORT, where the address is one or four words as they lie in memory. Returns the port. */
static uint16_t parse_address(const char *text, uint8_t address[16])
{
	enum {
		DIGITS = 8
	};
	size_t length = strcspn(text, ":");
	for (size_t word = 0; word < 4 && (word + 1) * DIGITS <= length; word++) {
		char digits[DIGITS + 1] = "";
		memcpy(digits, text + word * DIGITS, DIGITS);
		uint32_t value = strtoul(digits, NULL, 16);
		memcpy(address + word * sizeof(value), &value, sizeof(value));
	}
	return text[length] ? strtoul(text + length + 1, NULL, 16) : 0;
}

static const char *table_of_socket(const char *link)
{
	static const struct {
		const char *protocol, *table;
	} tables[] = {{"TCPv6", "net/tcp6"},
		      {"TCP", "net/tcp"},
		      {"UDPv6", "net/udp6"},
		      {"UDP", "net/udp"},
		      {"UNIX", "net/unix"}};
	char protocol[32] = "";
	getxattr(link, "system.sockprotoname", protocol, sizeof(protocol) - 1);
	array_each(known, tables)
		if (text_starts_with(protocol, known->protocol))
			return known->table;
	return NULL;
}

static void look_up_socket(const char *link, uint32_t tid, uint64_t inode, struct wait_site *site)
{
	const char *table = table_of_socket(link);
	if (!table)
		return;
	bool is_unix = text_equal(table, "net/unix");
	AUTO(buffer) struct buffer contents = {0};
	char *rest = (char *)procfs_read(tid, table, &contents);
	for (const char *line; (line = strsep(&rest, "\n"));) {
		if (strtoull(column(line, is_unix ? UNIX_INODE : INET_INODE), NULL, 10) != inode)
			continue;
		if (is_unix) {
			snprintf(site->name, sizeof(site->name), "%s", column(line, UNIX_PATH));
			return;
		}
		struct endpoint endpoint = {.is_version_6 = text_ends_with(table, "6")};
		endpoint.local_port = parse_address(column(line, INET_LOCAL), endpoint.local);
		endpoint.remote_port = parse_address(column(line, INET_REMOTE), endpoint.remote);
		wait_site_name_endpoint(site, &endpoint);
		return;
	}
}

static void name_socket(struct descriptor_names *known, const char *link, uint32_t tid,
			uint64_t inode, struct wait_site *site)
{
	uint32_t id = map_get(&known->name_by_socket, inode);
	if (id) {
		snprintf(site->name, sizeof(site->name), "%s",
			 (const char *)interner_key(&known->names, id).data);
		return;
	}
	if (known->name_by_socket.count == MOST_SOCKETS_KEPT)
		descriptor_names_deinit(known);
	look_up_socket(link, tid, inode, site);
	map_put(&known->name_by_socket, inode,
		interner_add(&known->names, bytes_of_text(site->name), NULL));
}

void descriptor_describe(struct descriptor_names *known, uint32_t tid, struct wait_site *site)
{
	AUTO_FREE char *link = must_format("/proc/%u/fd/%d", tid, (int)site->arguments[0]);
	struct statx status;
	/* The file's server may be the very reason that the thread is blocked. */
	if (statx(AT_FDCWD, link, AT_STATX_DONT_SYNC, STATX_TYPE | STATX_INO, &status) < 0)
		return;
	site->inode = descriptor_identity(status.stx_ino,
					  status.stx_dev_major << 20 | status.stx_dev_minor);
	site->mode = status.stx_mode;
	if (S_ISSOCK(site->mode))
		name_socket(known, link, tid, status.stx_ino, site);
	else if (readlink(link, site->name, sizeof(site->name) - 1) < 0 || *site->name != '/')
		*site->name = 0;
	if (text_ends_with(site->name, " (deleted)"))
		*strrchr(site->name, ' ') = 0;
}

void descriptor_names_deinit(struct descriptor_names *known)
{
	interner_deinit(&known->names);
	map_deinit(&known->name_by_socket);
	*known = (struct descriptor_names){0};
}
