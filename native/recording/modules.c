/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
#include "modules.h"

#include "output.h"

#include <elf.h>

uint64_t rs_modules_epoch;
bool rs_program_has_started, rs_has_mpi;

static RsModule *newest;

static uint64_t modified_ns(const char *path)
{
    struct stat status;
    return rs_stat(path, &status) ? status.st_mtime * UINT64_C(1000000000) + status.st_mtime_nsec : 0;
}

/* A program may write a new library over an old one, and load it again. */
static bool is_unchanged(RsModule *module)
{
    if (module->checked_epoch != rs_modules_epoch) {
        uint64_t now = modified_ns(module->path);
        if (now && now != module->modified_ns)
            return false;
        module->checked_epoch = rs_modules_epoch;
    }
    return true;
}

static bool holds_any(const char *text, const char *const *parts)
{
    while (*parts && !strstr(text, *parts))
        parts++;
    return *parts != NULL;
}

RsModule *rs_module_of(const char *path, uint64_t inode)
{
    static const char *const c_libraries[] = {"libc.so",  "libm.so", "libmvec.so",
                                              "ld-linux", "ld-musl", NULL};
    static const char *const runtimes[] = {"libgomp", "libomp",      "libiomp",     "libtbb.",   "libpthread",
                                           "libmpi",  "libopen-pal", "libopen-rte", "libpmix",   "mca_",
                                           "libucp",  "libucs",      "libuct",      "libfabric", NULL};
    RsModule *module = newest;
    while (module && (module->inode != inode || !rs_equals(module->path, path)))
        module = module->older;
    if (module && is_unchanged(module))
        return module;

    module = rs_alloc(1, sizeof *module);
    module->older = newest;
    module->id = newest ? newest->id + 1 : 1;
    module->path = rs_copy_text(path);
    module->inode = inode;
    module->is_permanent = !rs_program_has_started;
    module->is_c_library = holds_any(path, c_libraries);
    module->is_runtime = rs_starts_with_any(rs_file_name(path), runtimes);
    rs_has_mpi = rs_has_mpi || rs_starts_with(rs_file_name(path), "libmpi");
    module->modified_ns = modified_ns(module->path);
    rs_elf_init(&module->elf, module->path);
    return newest = module;
}

RsFunction *rs_function_at(RsLocation location)
{
    return location.module ? rs_elf_function(&location.module->elf, location.address) : NULL;
}

static bool is_called(const char *full_name, const char *name)
{
    size_t size = strlen(name);
    if (!rs_starts_with(full_name, name) || strstr(full_name, ".cold"))
        return false;
    /* What may follow: parameters, an ABI tag, a symbol version, or a clone's suffix such as .isra.0. */
    return !full_name[size] || strchr("([@.", full_name[size]);
}

bool rs_starts_function(RsLocation location, const char *name)
{
    const RsFunction *alias = rs_function_at(location);
    for (; alias && alias >= location.module->elf.functions && alias->address == location.address; alias--) {
        if (is_called(alias->symbol, name) || is_called(rs_demangled(alias->symbol), name))
            return true;
    }
    return false;
}

bool rs_depends_on_cpu(RsLocation location)
{
    /* In a static program, the names of the variants are all there is to go by. */
    static const char *const variants[] = {"_sse",  "_ssse", "_avx",  "_evex", "_erms", "_fma",
                                           "_simd", "_sve",  "__mem", "__str", NULL};
    if (!location.module || location.module->is_c_library)
        return true;
    const RsFunction *function = rs_function_at(location);
    return function && holds_any(function->symbol, variants);
}

uint32_t rs_define_module(RsModule *module)
{
    static RsBuffer payload;
    if (!module)
        return 0;
    if (rs_output_lacks(&module->written_to)) {
        rs_put_number(&payload, module->id);
        rs_put_text(&payload, module->path);
        rs_put_bytes(&payload, module->elf.build_id, module->elf.build_id_bytes);
        rs_output_chunk("MODL", &payload);
    }
    return module->id;
}

uint32_t rs_define_function(RsModule *module, RsFunction *function)
{
    static RsBuffer payload;
    static uint32_t defined;
    if (!function)
        return 0;
    if (!function->id)
        function->id = ++defined;
    if (rs_output_lacks(&function->written_to)) {
        const char *name = rs_demangled(function->symbol);
        rs_put_number(&payload, function->id);
        rs_put_number(&payload, rs_define_module(module));
        rs_put_number(&payload, function->address);
        rs_put_text(&payload, function->symbol);
        rs_put_text(&payload, rs_equals(name, function->symbol) ? "" : name);
        rs_output_chunk("FUNC", &payload);
    }
    return function->id;
}
