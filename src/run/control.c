#include "run/control.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/file.h"
#include "run/result_folder.h"

enum {
	PATIENCE_MS = 10000,
	STOP_CHECK_MS = 10,
	MOST_REFUSALS_AT_ONCE = 64
};

static struct control_caller address_of(int result)
{
	struct stat status = {0};
	fstat(result, &status);
	struct control_caller name = {{AF_UNIX}};
	int length = snprintf(name.address.sun_path + 1, sizeof(name.address.sun_path) - 1,
			      "attune/%lx/%lx", status.st_dev, status.st_ino);
	name.size = offsetof(struct sockaddr_un, sun_path) + 1 + length;
	return name;
}

/* With SO_PASSCRED, a socket that sends without a name is given one. */
static int open_socket(void)
{
	int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	setsockopt(fd, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int));
	return fd;
}

int control_listen(int result)
{
	AUTO_CLOSE int fd = open_socket();
	struct control_caller name = address_of(result);
	return bind(fd, (struct sockaddr *)&name.address, name.size) == 0 ? take_descriptor(&fd)
									  : -1;
}

/* Returns the size, or -1. There is no room for descriptors, so none can be pushed on us. */
static ssize_t receive(int socket, struct iovec data, struct control_caller *from, uid_t *user)
{
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(struct ucred))];
	struct msghdr message = {&from->address, sizeof(from->address), &data, 1,
				 control,	 sizeof(control)};
	ssize_t size = recvmsg(socket, &message, 0);
	const struct cmsghdr *header = size < 0 ? NULL : CMSG_FIRSTHDR(&message);
	struct ucred sender = {.uid = (uid_t)-1};
	if (header && header->cmsg_type == SCM_CREDENTIALS)
		memcpy(&sender, CMSG_DATA(header), sizeof(sender));
	from->size = message.msg_namelen;
	*user = sender.uid;
	return size;
}

static bool speaks_for(uid_t user, int result)
{
	return user == 0 || user == file_owner(result);
}

bool control_receive(int socket, int result, struct control_request *request,
		     struct control_caller *caller)
{
	for (int i = 0; i < MOST_REFUSALS_AT_ONCE; i++) {
		uid_t user;
		ssize_t size =
			receive(socket, (struct iovec){request, sizeof(*request)}, caller, &user);
		if (size < 0)
			break;
		request->mark[LONGEST_MARK] = '\0';
		if (speaks_for(user, result) && size == sizeof(*request) &&
		    request->action < CONTROL_ACTION_COUNT)
			return true;
		control_reply(socket, caller, (struct progress){STATE_REFUSED});
	}
	return false;
}

void control_reply(int socket, const struct control_caller *caller, struct progress progress)
{
	sendto(socket, &progress, sizeof(progress), MSG_NOSIGNAL,
	       (const struct sockaddr *)&caller->address, caller->size);
}

static struct error *send_to_part(const char *folder, int result,
				  const struct control_request *request, struct progress *progress,
				  bool *is_running)
{
	AUTO_CLOSE int fd = open_socket();
	struct control_caller name = address_of(result);
	*is_running = connect(fd, (struct sockaddr *)&name.address, name.size) == 0 &&
		      send(fd, request, sizeof(*request), MSG_NOSIGNAL) >= 0;
	if (!*is_running)
		return NULL;
	uid_t user;
	if (poll(&(struct pollfd){fd, POLLIN}, 1, PATIENCE_MS) <= 0 ||
	    receive(fd, (struct iovec){progress, sizeof(*progress)}, &name, &user) !=
		    sizeof(*progress) ||
	    !speaks_for(user, result))
		return error_remedy(error_new("the collection into '%s' does not answer", folder),
				    "if it is suspended, continue it with fg; it then obeys");
	if (progress->state >= STATE_REFUSED)
		return error_remedy(error_new("the collection into '%s' is another user's", folder),
				    "run this as user %u", file_owner(result));
	return NULL;
}

/* The socket goes once the part is whole. */
static void await_end(const char *file)
{
	AUTO_CLOSE int result = open(file, O_PATH | O_CLOEXEC), fd = open_socket();
	struct control_caller name = address_of(result);
	while (connect(fd, (struct sockaddr *)&name.address, name.size) == 0)
		poll(NULL, 0, STOP_CHECK_MS);
}

struct error *control_send(const char *folder, const struct control_request *request,
			   struct progress *progress)
{
	AUTO(arena) struct arena arena = {0};
	AUTO_VECTOR text_list files = {0}, running = {0};
	TRY(result_folder_list_parts(&folder, &arena, &files));
	*progress = (struct progress){0};
	vector_each(file, &files) {
		AUTO_CLOSE int result = open(*file, O_PATH | O_CLOEXEC);
		struct progress own = {0};
		bool is_running;
		TRY(send_to_part(folder, result, request, &own, &is_running));
		if (!is_running)
			continue;
		vector_push(&running, *file);
		own.samples += progress->samples;
		own.lost_samples += progress->lost_samples;
		*progress = own;
	}
	vector_each(file, &running)
		if (request->action == CONTROL_STOP)
			await_end(*file);
	return running.count ? NULL
			     : error_remedy(error_new("no collection is running into '%s'", folder),
					    "name a running one with -r DIR, from the same machine "
					    "or container");
}
