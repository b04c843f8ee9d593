/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "accesses.h"

static Int size_of(const IRSB *in, const IRExpr *value)
{
    return sizeofIRType(typeOfIRExpr(in->tyenv, value));
}

RsIrAccess rs_access_of(const IRSB *in, const IRStmt *statement)
{
    switch (statement->tag) {
    case Ist_WrTmp: {
        IRExpr *value = statement->Ist.WrTmp.data;
        if (value->tag != Iex_Load)
            return (RsIrAccess){0};
        return (RsIrAccess){value->Iex.Load.addr, NULL, sizeofIRType(value->Iex.Load.ty), False};
    }
    case Ist_Store:
        return (RsIrAccess){statement->Ist.Store.addr, NULL, size_of(in, statement->Ist.Store.data), True};
    case Ist_LoadG: {
        const IRLoadG *load = statement->Ist.LoadG.details;
        IRType widened, loaded;
        typeOfIRLoadGOp(load->cvt, &widened, &loaded);
        return (RsIrAccess){load->addr, load->guard, sizeofIRType(loaded), False};
    }
    case Ist_StoreG: {
        const IRStoreG *store = statement->Ist.StoreG.details;
        return (RsIrAccess){store->addr, store->guard, size_of(in, store->data), True};
    }
    case Ist_CAS: {
        const IRCAS *swap = statement->Ist.CAS.details;
        return (RsIrAccess){swap->addr, NULL, size_of(in, swap->dataLo) * (swap->dataHi ? 2 : 1), True};
    }
    case Ist_LLSC: {
        const IRExpr *stored = statement->Ist.LLSC.storedata;
        IRType type =
            stored ? typeOfIRExpr(in->tyenv, stored) : typeOfIRTemp(in->tyenv, statement->Ist.LLSC.result);
        return (RsIrAccess){statement->Ist.LLSC.addr, NULL, sizeofIRType(type), stored != NULL};
    }
    case Ist_Dirty: {
        const IRDirty *call = statement->Ist.Dirty.details;
        if (call->mFx == Ifx_None)
            return (RsIrAccess){0};
        return (RsIrAccess){call->mAddr, call->guard, call->mSize, call->mFx != Ifx_Read};
    }
    default:
        return (RsIrAccess){0};
    }
}
