#include "collector/own_ids.h"

#include "engines/procfs.h"

enum {
	IS_NESTED = 1,
	IS_AS_OURS
};

uint32_t own_ids_translate(struct map *known, const struct live_process *process, uint32_t own_tid)
{
	uint32_t pid = process->record.pid;
	if (!map_get(known, pack_pair(pid, 0))) {
		struct task_status status;
		bool is_nested = procfs_read_status(pid, &status)
					 ? status.own_tid && status.own_tid != pid
					 : known->count > 0;
		map_put(known, pack_pair(pid, 0), is_nested ? IS_NESTED : IS_AS_OURS);
		vector_each(thread, &process->threads)
			if (is_nested && !(*thread)->record.end_time &&
			    procfs_read_status((*thread)->record.tid, &status))
				map_put(known, pack_pair(pid, status.own_tid),
					(*thread)->record.tid);
	}
	return !own_tid || map_get(known, pack_pair(pid, 0)) == IS_AS_OURS
		       ? own_tid
		       : map_get(known, pack_pair(pid, own_tid));
}

void own_ids_forget(struct map *known, const struct live_process *process)
{
	if (map_get(known, pack_pair(process->record.pid, 0)) == IS_NESTED)
		map_remove(known, pack_pair(process->record.pid, 0));
}
