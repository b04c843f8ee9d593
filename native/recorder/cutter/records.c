/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "records.h"

#include "pub_tool_machine.h"

enum { CHUNK_BYTES = 1 << 20 };

void rs_record(RsRecords *records, RsRecordKind kind, ULong first, ULong second, const void *bytes,
               SizeT size)
{
    if (!records->bytes.size)
        rs_put_number(&records->bytes, records->window);
    ULong header[] = {kind, first, second, size};
    rs_put_raw(&records->bytes, header, sizeof header);
    rs_put_raw(&records->bytes, bytes, size);
    if (records->bytes.size > CHUNK_BYTES)
        rs_records_flush(records);
}

void rs_records_flush(RsRecords *records)
{
    if (records->bytes.size)
        rs_output_chunk("STAT", &records->bytes);
    rs_output_flush();
}

#ifdef VGA_amd64
#include "libvex_guest_amd64.h"

RsRegisters rs_registers_of(ThreadId tid)
{
    static VexGuestAMD64State guest __attribute__((aligned(16)));
    static RsRegisters registers __attribute__((aligned(16)));
    VG_(get_shadow_regs_area)(tid, (UChar *)&guest, 0, 0, sizeof guest);
    LibVEX_GuestAMD64_fxsave(&guest, (HWord)registers.fxsave);
    VG_(memcpy)(registers.vectors, &guest.guest_YMM0, sizeof registers.vectors);
    VG_(memcpy)(registers.general, &guest.guest_RAX, sizeof registers.general);
    registers.flags = LibVEX_GuestAMD64_get_rflags(&guest);
    registers.rip = guest.guest_RIP;
    registers.fs = guest.guest_FS_CONST;
    registers.gs = guest.guest_GS_CONST;
    return registers;
}
#else
RsRegisters rs_registers_of(ThreadId tid)
{
    VG_(tool_panic)("Checkpoints are for x86-64.");
}
#endif
