#include "descriptors.h"

#include "translator.h"

bool rs_is_hidden(int fd)
{
    return fd >= 0 && (fd == rs_file->fd || fd == rs_file->journal.fd);
}

void rs_vacate_descriptor(int fd)
{
    if (!rs_is_hidden(fd))
        return;
    int *own = fd == rs_file->fd ? &rs_file->fd : &rs_file->journal.fd;
    if ((*own = rs_hide_descriptor(fd)) == fd)
        rs_stop("left the recorder no file descriptor");
}

int64_t rs_close_range(uint32_t first, uint32_t last, int flags)
{
    int64_t next = first, result = first > last ? -EINVAL : 0;
    int hidden[] = {RS_MIN(rs_file->fd, rs_file->journal.fd), RS_MAX(rs_file->fd, rs_file->journal.fd)};
    for (size_t i = 0; i < RS_LENGTH(hidden) && !result; i++) {
        if (hidden[i] < next || hidden[i] > (int64_t)last)
            continue;
        if (hidden[i] > next)
            result = RS_KERNEL(close_range, next, hidden[i] - 1, flags);
        next = hidden[i] + 1;
    }
    return result || next > last ? result : RS_KERNEL(close_range, next, last, flags);
}

bool rs_path_of(int fd, char path[PATH_MAX])
{
    char link[64];
    snprintf(link, sizeof link, "/proc/thread-self/fd/%d", fd);
    int64_t size = RS_KERNEL(readlink, link, path, PATH_MAX - 1);
    path[RS_MAX(size, 0)] = '\0';
    return path[0] == '/';
}
