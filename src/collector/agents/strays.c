#include "collector/agents/strays.h"

#include "engines/procfs.h"

enum {
	MOST_PROCESSES = 4096
};

void strays_note(struct guest_house *house, const char *name)
{
	AUTO_FREE char *text =
		must_format("'%s' ran without attune's agent: it is static, set-user-ID, 32-bit or "
			    "sandboxed, or its environment was cleared",
			    name);
	house_note_untraced(house, 0, 0, text);
}

static void add_children(uint32_t pid, id_list *pids)
{
	AUTO_VECTOR id_list tids = {0};
	AUTO(buffer) struct buffer contents = {0};
	procfs_list_threads(pid, &tids);
	vector_each(tid, &tids) {
		char *rest = (char *)procfs_read(*tid, "children", &contents);
		for (uint32_t child; (child = strtoul(rest, &rest, 10));)
			vector_push(pids, child);
	}
}

/* The child of a fork has its parent's memory until it has something to tell. */
static bool lacks_agent(uint32_t pid, struct buffer *contents)
{
	struct task_status status;
	return procfs_read_status(pid, &status) && status.code_size &&
	       !strstr(procfs_read(pid, "maps", contents), "/memfd:attune-agent");
}

void strays_look(struct strays *strays, struct guest_house *house, uint32_t root,
		 const struct map *hosts)
{
	AUTO(map) struct map suspects = strays->suspects;
	AUTO_VECTOR id_list pids = {0};
	AUTO(buffer) struct buffer contents = {0};
	strays->suspects = (struct map){0};
	vector_push(&pids, root);
	for (size_t i = 0; i < MIN(pids.count, (size_t)MOST_PROCESSES); i++) {
		uint32_t pid = pids.items[i];
		add_children(pid, &pids);
		if (map_get(hosts, pid) || !lacks_agent(pid, &contents))
			continue;
		map_put(&strays->suspects, pid, true);
		if (map_get(&suspects, pid) && *procfs_read_name(pid, &contents))
			strays_note(house, buffer_text(&contents));
	}
}

void strays_deinit(struct strays *strays)
{
	map_deinit(&strays->suspects);
}
