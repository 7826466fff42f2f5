#include "emulator/cuda/runtime/mbarrier.h"

#include "emulator/cuda/runtime/access.h"
#include "emulator/cuda/runtime/async.h"
#include "emulator/cuda/runtime/report.h"
#include "emulator/cuda/runtime/schedule.h"

enum { MAX_COUNT = (1 << 20) - 1 };

typedef union {
    struct {
        uint64_t parity : 1;
        uint64_t has_copies : 2; /* a bit for each parity */
        uint64_t expected : 20, pending : 20;
        int64_t bytes : 21;
    };
    uint64_t bits;
} mbarrier;

static mbarrier *locate(void *address)
{
    if (!kjemu_is_shared(address))
        report_fault("uses an mbarrier that is not in shared memory");
    access_check_alignment(address, sizeof(mbarrier));
    access_check_transfer(address, sizeof(mbarrier), true);
    return address;
}

static mbarrier *locate_valid(void *address)
{
    mbarrier *self = locate(address);
    if (self->bits == UINT64_MAX)
        report_fault("uses a barrier that has not been initialised: one thread must do so, and a "
                     "__syncthreads() must follow");
    return self;
}

static void complete_if_due(mbarrier *self)
{
    running.idle_polls = 0;
    if (self->pending || self->bytes)
        return;
    self->parity ^= 1;
    self->pending = self->expected;
}

void mbarrier_init(void *barrier, uint32_t count)
{
    if (count < 1 || count > MAX_COUNT)
        report_fault("initialises a barrier with a count of %u", count);
    *locate(barrier) = (mbarrier){.expected = count & MAX_COUNT, .pending = count & MAX_COUNT};
}

void mbarrier_invalidate(void *barrier)
{
    locate(barrier)->bits = UINT64_MAX;
}

bool mbarrier_arrive(void *barrier, uint32_t count, bool drops)
{
    mbarrier *self = locate_valid(barrier);
    if (count > self->pending)
        report_fault("arrives at a barrier more often than its count allows");
    bool parity = self->parity;
    self->pending = (self->pending - count) & MAX_COUNT;
    self->expected = (self->expected - (drops ? count : 0)) & MAX_COUNT;
    complete_if_due(self);
    return parity;
}

void mbarrier_expect_bytes(void *barrier, int64_t bytes)
{
    mbarrier *self = locate_valid(barrier);
    self->bytes += bytes;
    complete_if_due(self);
}

void mbarrier_track_copies(void *barrier)
{
    mbarrier *self = locate_valid(barrier);
    self->has_copies |= self->parity ? 2 : 1;
    async_mark((char *)barrier + self->parity);
}

bool mbarrier_test(void *barrier, bool parity)
{
    mbarrier *self = locate_valid(barrier);
    if (self->parity == parity) {
        schedule_spin();
        return false;
    }
    if (self->has_copies >> parity & 1)
        async_land_marked((char *)barrier + parity);
    self->has_copies &= parity ? 1 : 2;
    running.block->synced_at = ++running.clock;
    return true;
}
