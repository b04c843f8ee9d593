/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
#include "folder.h"

#include "output.h"
#include "plan.h"

int rs_log_fd = -1;
char rs_log_path[PATH_MAX + 64];

static const char *folder, *program;
static char path[PATH_MAX + 512];

bool rs_folder_open(const char *own_folder, const char *program_path)
{
    folder = own_folder;
    program = rs_file_name(program_path);
    snprintf(rs_log_path, sizeof rs_log_path, "%s/log", folder);
    snprintf(path, sizeof path, "%s/plan", folder);
    rs_plan_read(path);
    return rs_equals(program, rs_plan.header.program);
}

/* Appending is atomic. */
int64_t rs_folder_take_turn(void)
{
    snprintf(path, sizeof path, "%s/programs/%s/turns", folder, program);
    int fd = rs_open(path, O_WRONLY | O_CREAT | O_APPEND, 0600);
    if (fd < 0)
        return -1;
    int64_t turn = RS_KERNEL(write, fd, "", 1) == 1 ? RS_KERNEL(lseek, fd, 0, SEEK_CUR) - 1 : -1;
    RS_KERNEL(close, fd);
    return turn;
}

const char *rs_folder_chance_path(int64_t turn)
{
    snprintf(path, sizeof path, "%s/programs/%s/%d", folder, program, (int)turn);
    return path;
}

static void close_log(void)
{
    if (rs_log_fd >= 0)
        RS_KERNEL(close, rs_log_fd);
    rs_log_fd = -1;
}

bool rs_folder_start_process(int64_t turn)
{
    close_log();
    if (!rs_equals(program, rs_plan.header.program) || turn != (int64_t)rs_plan.header.process)
        return false;
    int fd = rs_open(rs_log_path, O_WRONLY | O_APPEND, 0);
    rs_log_fd = fd < 0 ? -1 : rs_hide_descriptor(fd);
    rs_output_begin();
    rs_output_flush();
    return true;
}

/* A log that could not be written has no END. */
void rs_file_append(const void *bytes, size_t size)
{
    for (size_t done = 0; rs_log_fd >= 0 && done < size;) {
        int64_t written = RS_KERNEL(write, rs_log_fd, (const uint8_t *)bytes + done, size - done);
        if (written > 0)
            done += written;
        else if (written != -EINTR)
            close_log();
    }
}
