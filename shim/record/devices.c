#include "record/devices.h"

#include <errno.h>
#include <stdatomic.h>

#include "base/lock.h"
#include "common/hash.h"
#include "record/driver.h"
#include "store/store.h"

enum { MAX_DEVICES = 64 };

static _Atomic uint64_t noted; /* a bit for each */

void devices_note_current(void) {
    int device = driver_current_device();
    if ((unsigned)device >= MAX_DEVICES || atomic_fetch_or(&noted, 1ULL << device) >> device & 1)
        return;
    int (*get_name)(char *, int, int) = driver_function("cuDeviceGetName");
    int (*get_uuid)(void *, int) = driver_function("cuDeviceGetUuid_v2");
    int saved_errno = errno;
    char name[128] = "", uuid[16] = {0};
    struct device_record record = {.device = device};
    if (get_uuid && get_uuid(uuid, device) == 0)
        record.uuid_hash = hash_bytes(0, uuid, sizeof uuid);
    bool has_name = get_name && get_name(name, sizeof name - 1, device) == 0;
    lock_acquire();
    record.name = has_name ? store_string(name) : 0;
    store_append(RECORD_DEVICE, &record, sizeof record);
    lock_release();
    errno = saved_errno;
}

void devices_abandon(void) {
    noted = 0;
}
