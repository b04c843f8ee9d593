/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "modules.h"

#include "output.h"

#include "pub_tool_aspacemgr.h"
#include "pub_tool_libcfile.h"

#include <elf.h>

ULong rs_modules_epoch;

static RsModule *newest;
static Addr entry_point; /* 0 once it has been reached */

void rs_modules_init(void)
{
    entry_point = rs_auxiliary_value(AT_ENTRY);
}

static ULong modified_ns(const HChar *path)
{
    struct vg_stat status;
    return sr_isError(VG_(stat)(path, &status)) ? 0 : status.mtime * 1000000000 + status.mtime_nsec;
}

/* A program may write a new library over an old one, and load it again. */
static Bool is_unchanged(RsModule *module)
{
    if (module->checked_epoch != rs_modules_epoch) {
        ULong now = modified_ns(module->path);
        if (now && now != module->modified_ns)
            return False;
        module->checked_epoch = rs_modules_epoch;
    }
    return True;
}

static Bool holds_any(const HChar *text, const HChar *const *parts)
{
    while (*parts && !VG_(strstr)(text, *parts))
        parts++;
    return *parts != NULL;
}

static RsModule *module_of(const HChar *path, ULong inode)
{
    static const HChar *const c_libraries[] = {"libc.so",  "libm.so", "libmvec.so",
                                               "ld-linux", "ld-musl", NULL};
    RsModule *module = newest;
    while (module && (module->inode != inode || !VG_STREQ(module->path, path)))
        module = module->older;
    if (module && is_unchanged(module))
        return module;

    module = rs_alloc(1, sizeof *module);
    module->older = newest;
    module->id = newest ? newest->id + 1 : 1;
    module->path = VG_(strdup)("runshape", path);
    module->inode = inode;
    module->is_permanent = entry_point != 0;
    module->is_c_library = holds_any(path, c_libraries);
    module->modified_ns = modified_ns(module->path);
    rs_elf_init(&module->elf, module->path);
    return newest = module;
}

RsLocation rs_locate(Addr address)
{
    const NSegment *segment = VG_(am_find_nsegment)(address);
    const HChar *path = segment && segment->kind == SkFileC ? VG_(am_get_filename)(segment) : NULL;
    if (!path)
        return (RsLocation){NULL, address};
    ULong offset = segment->offset + (address - segment->start); /* any allocation may move `segment` */
    RsModule *module = module_of(path, segment->ino);
    if (address == entry_point)
        entry_point = 0;
    return (RsLocation){module, rs_elf_address(&module->elf, offset)};
}

RsFunction *rs_function_at(RsLocation location)
{
    return location.module ? rs_elf_function(&location.module->elf, location.address) : NULL;
}

/* Valid until the next call. */
static const HChar *demangled(const HChar *symbol)
{
    const HChar *name;
    VG_(demangle)(True, False, symbol, &name);
    return name;
}

static Bool is_called(const HChar *full_name, const HChar *name)
{
    SizeT size = VG_(strlen)(name);
    if (!VG_STREQN(size, full_name, name) || VG_(strstr)(full_name, ".cold"))
        return False;
    /* What may follow: parameters, an ABI tag, a symbol version, or a clone's suffix such as .isra.0. */
    return !full_name[size] || VG_(strchr)("([@.", full_name[size]);
}

Bool rs_starts_function(RsLocation location, const HChar *name)
{
    const RsFunction *alias = rs_function_at(location);
    for (; alias && alias >= location.module->elf.functions && alias->address == location.address; alias--) {
        if (is_called(alias->symbol, name) || is_called(demangled(alias->symbol), name))
            return True;
    }
    return False;
}

Bool rs_depends_on_cpu(RsLocation location)
{
    /* In a static program, the names of the variants are all there is to go by. */
    static const HChar *const variants[] = {"_sse",  "_ssse", "_avx",  "_evex", "_erms", "_fma",
                                            "_simd", "_sve",  "__mem", "__str", NULL};
    if (!location.module || location.module->is_c_library)
        return True;
    const RsFunction *function = rs_function_at(location);
    return function && holds_any(function->symbol, variants);
}

UInt rs_define_module(RsModule *module)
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

UInt rs_define_function(RsModule *module, RsFunction *function)
{
    static RsBuffer payload;
    static UInt defined;
    if (!function)
        return 0;
    if (!function->id)
        function->id = ++defined;
    if (rs_output_lacks(&function->written_to)) {
        const HChar *name = demangled(function->symbol);
        rs_put_number(&payload, function->id);
        rs_put_number(&payload, rs_define_module(module));
        rs_put_number(&payload, function->address);
        rs_put_text(&payload, function->symbol);
        rs_put_text(&payload, VG_STREQ(name, function->symbol) ? "" : name);
        rs_output_chunk("FUNC", &payload);
    }
    return function->id;
}
