/* The trace file, as docs/reference/file-formats.md describes it. Its first chunk is written when the process
 * starts, so that one that is killed leaves a sign. The rest may be written from a signal handler. */
#include "../models/chunk_header.h"
#include "tracer.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FORMAT_VERSION = 1, MAX_COMMAND_BYTES = 4096, TALLIES_PER_CHUNK = 4096 };

static char folder[PATH_MAX], path[PATH_MAX + 128];
static off_t start_bytes;
static int file, failure;
static uint8_t *payload;
static size_t payload_bytes, payload_capacity;

static void write_all(const void *data, size_t size)
{
    for (const uint8_t *rest = data; size && !failure;) {
        ssize_t written = write(file, rest, size);
        if (written >= 0) {
            rest += written;
            size -= written;
        } else if (errno != EINTR) {
            failure = errno;
        }
    }
}

static void put(const void *data, size_t size)
{
    if (payload_bytes + size > payload_capacity) {
        uint8_t *larger = lt_map(2 * (payload_bytes + size));
        if (payload) {
            memcpy(larger, payload, payload_bytes);
            munmap(payload, payload_capacity);
        }
        payload = larger;
        payload_capacity = 2 * (payload_bytes + size);
    }
    if (size)
        memcpy(payload + payload_bytes, data, size);
    payload_bytes += size;
}

#define PUT_WORDS(...) put((uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__}))

static void end_chunk(const char *tag)
{
    RsChunkHeader header = rs_chunk_header(tag, payload, payload_bytes);
    write_all(&header, sizeof header);
    write_all(payload, payload_bytes);
    payload_bytes = 0;
}

static void close_file(void)
{
    if (file >= 0 && close(file) && !failure)
        failure = errno;
    if (failure)
        dprintf(STDERR_FILENO, "runshape: cannot write %s: %s. Set RUNSHAPE_TRACE to a writable folder.\n",
                path, strerror(failure));
}

static void make_folder(void)
{
    const char *given = getenv("RUNSHAPE_TRACE");
    given = given && *given ? given : "runshape-trace";
    /* Absolute, since the program may change its directory. */
    if (*given != '/' && getcwd(folder, sizeof folder - 1))
        strcat(folder, "/");
    strncat(folder, given, sizeof folder - 1 - strlen(folder));
    for (char *slash = folder; (slash = strchr(slash + 1, '/'));) {
        *slash = 0;
        mkdir(folder, 0777);
        *slash = '/';
    }
    mkdir(folder, 0777);
}

void lt_output_init(void)
{
    char host[65] = "", command[MAX_COMMAND_BYTES];
    if (!*folder)
        make_folder();
    gethostname(host, sizeof host - 1);
    unsigned attempt = 0;
    do {
        snprintf(path, sizeof path, "%s/%s-%d-%u.trace", folder, host, getpid(), attempt++);
        file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    } while (file < 0 && errno == EEXIST);
    failure = file < 0 ? errno : 0;

    write_all("RSLOOPS\n", 8);
    write_all(&(uint32_t){FORMAT_VERSION}, 4);
    PUT_WORDS(getpid());
    int arguments = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
    if (arguments >= 0) {
        ssize_t size = read(arguments, command, sizeof command);
        put(command, size > 0 ? size : 0);
        close(arguments);
    }
    end_chunk("PROC");
    start_bytes = failure ? 0 : lseek(file, 0, SEEK_CUR);
    close_file();
}

static void write_tracer(const lt_tracer *tracer)
{
    put(tracer->counts, sizeof tracer->counts);
    end_chunk("THRD");
    for (const lt_loop *loop = tracer->loops; loop; loop = loop->next) {
        if (!loop->entries)
            continue;
        PUT_WORDS(loop->point, loop->entries, loop->iterations, loop->most_iterations, loop->own_cycles,
                  loop->bytes_in, loop->bytes_out, loop->is_too_deep);
        put(loop->counts, sizeof loop->counts);
        /* A thread that is still running may be moving its samples. */
        if (tracer == lt_current || !tracer->is_taken || !loop->open_entries)
            put(loop->window, loop->window_words * sizeof *loop->window);
        end_chunk("LOOP");
    }
    size_t count = 0;
    for (size_t slot = 0; slot < 1 << LT_TALLY_BITS; slot++) {
        for (const lt_tally *tally = tracer->tallies[slot]; tally; tally = tally->next) {
            PUT_WORDS(tally->kind, tally->loop, tally->source, tally->sink, tally->amount);
            if (++count % TALLIES_PER_CHUNK == 0)
                end_chunk("TALY");
        }
    }
    end_chunk("TALY");
}

void lt_output_write(uint64_t ending, uint64_t code)
{
    if (!start_bytes)
        return;
    /* After an exec that failed, the trace is written a second time. */
    file = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    failure = file < 0 || ftruncate(file, start_bytes) ? errno : 0;
    for (const lt_tracer *tracer = lt_tracers; tracer; tracer = tracer->next)
        write_tracer(tracer);
    /* Last, so that every function that a running thread has reached by now is among them. */
    for (const lt_description *each = lt_descriptions; each; each = each->next) {
        PUT_WORDS(each->first_point);
        put(each->bytes, each->size_bytes);
        end_chunk("FUNC");
    }
    PUT_WORDS(ending, code);
    end_chunk("END ");
    close_file();
}
