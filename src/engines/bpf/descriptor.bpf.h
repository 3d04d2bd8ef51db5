/* What a descriptor of the current task leads to. It may be closed before the collector can ask. */
#pragma once

#include "engines/bpf/scope.bpf.h"

enum {
	FAMILY_UNIX = 1,
	FAMILY_INET = 2,
	FAMILY_INET6 = 10,
	MODE_TYPE = 0170000,
	MODE_SOCKET = 0140000,
};

static __always_inline const struct file *file_of(const struct task_struct *task, uint32_t fd)
{
	const struct fdtable *table = task->files->fdt;
	const struct file *file = NULL;
	if (fd < table->max_fds)
		bpf_probe_read_kernel(&file, sizeof(void *), table->fd + fd);
	return file;
}

static __always_inline bool is_socket(uint16_t mode)
{
	return (mode & MODE_TYPE) == MODE_SOCKET;
}

struct path_walk {
	const struct dentry *entry;
	const struct mount *mount;
	struct descriptor_details *details;
};

static long walk_up(uint32_t step, struct path_walk *walk)
{
	(void)step;
	const struct dentry *entry = walk->entry;
	const struct mount *mount = walk->mount;
	struct descriptor_details *details = walk->details;
	if (entry == BPF_CORE_READ(mount, mnt.mnt_root)) {
		walk->entry = BPF_CORE_READ(mount, mnt_mountpoint);
		walk->mount = BPF_CORE_READ(mount, mnt_parent);
		details->is_rooted = walk->mount == mount;
		return walk->mount == mount;
	}
	walk->entry = BPF_CORE_READ(entry, d_parent);
	uint64_t depth = details->depth;
	if (walk->entry == entry || depth >= PATH_DEPTH)
		return 1;
	bpf_probe_read_kernel_str(details->path[depth], PATH_COMPONENT_SIZE,
				  BPF_CORE_READ(entry, d_name.name));
	details->depth = depth + 1;
	return 0;
}

static __always_inline void describe_path(const struct file *file,
					  struct descriptor_details *details)
{
	const char *mounted = (const char *)BPF_CORE_READ(file, f_path.mnt);
	struct path_walk walk = {BPF_CORE_READ(file, f_path.dentry),
				 (const void *)(mounted - bpf_core_field_offset(struct mount, mnt)),
				 details};
	bpf_loop(2 * PATH_DEPTH, walk_up, &walk, 0);
}

/* The end that connected has no path of its own. An abstract path starts with a NUL. */
static __always_inline void describe_unix_socket(const struct unix_sock *own,
						 struct descriptor_details *details)
{
	const struct unix_sock *peer = (const void *)BPF_CORE_READ(own, peer);
	const struct unix_address *address = BPF_CORE_READ(own, addr) ?: BPF_CORE_READ(peer, addr);
	const char *name = (const char *)address + bpf_core_field_offset(struct unix_address, name);
	bpf_probe_read_kernel(details->path[0], sizeof(struct sockaddr_un), name + sizeof(short));
	details->depth = address ? BPF_CORE_READ(address, len) - sizeof(short) : 0;
}

static __always_inline void describe_socket(const struct socket *socket,
					    struct descriptor_details *details)
{
	const struct sock_common *common = (const void *)BPF_CORE_READ(socket, sk);
	details->family = BPF_CORE_READ(common, skc_family);
	details->local_port = BPF_CORE_READ(common, skc_num);
	details->remote_port = __builtin_bswap16(BPF_CORE_READ(common, skc_dport));
	if (details->family == FAMILY_INET) {
		bpf_core_read(details->local, sizeof(uint32_t), &common->skc_rcv_saddr);
		bpf_core_read(details->remote, sizeof(uint32_t), &common->skc_daddr);
	} else if (details->family == FAMILY_INET6 && bpf_core_field_exists(common->skc_v6_daddr)) {
		bpf_core_read(details->local, sizeof(details->local), &common->skc_v6_rcv_saddr);
		bpf_core_read(details->remote, sizeof(details->remote), &common->skc_v6_daddr);
	} else if (details->family == FAMILY_UNIX && bpf_core_type_exists(struct unix_sock)) {
		describe_unix_socket((const void *)common, details);
	}
}

static __always_inline void describe_descriptor(const struct file *file, uint16_t mode,
						struct descriptor_details *details)
{
	if (is_socket(mode))
		describe_socket(BPF_CORE_READ(file, private_data), details);
	else
		describe_path(file, details);
}
