#include "record/devices.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/lock.h"
#include "common/files.h"
#include "common/hash.h"
#include "record/driver.h"
#include "store/store.h"

enum { MAX_DEVICES = 64 };

static _Atomic uint64_t noted; /* a bit for each */
static _Atomic record_ref without_clocks[MAX_DEVICES];

enum {
    MULTIPROCESSOR_COUNT = 16,
    PCI_BUS = 33,
    PCI_DEVICE = 34,
    MEMORY_BUS_BITS = 37,
    THREADS_PER_MULTIPROCESSOR = 39,
    PCI_DOMAIN = 50,
    CAPABILITY_MAJOR = 75,
    CAPABILITY_MINOR = 76,
    USES_HOST_PAGE_TABLES = 100,
};

static unsigned attribute(int number, int device) {
    int (*get_attribute)(int *, int, int) = driver_function("cuDeviceGetAttribute");
    int value = 0;
    return get_attribute && get_attribute(&value, number, device) == 0 ? (unsigned)value : 0;
}

/* The whole number with which the file begins; 0 if there is none. */
static uint32_t link_figure(int device, const char *name) {
    char path[96], text[32];
    snprintf(path, sizeof path, "/sys/bus/pci/devices/%04x:%02x:%02x.0/%s",
             attribute(PCI_DOMAIN, device), attribute(PCI_BUS, device),
             attribute(PCI_DEVICE, device), name);
    return file_read_start(path, text, sizeof text) ? (uint32_t)strtoul(text, NULL, 10) : 0;
}

/* A GPU that shares the host's page tables has a faster link than the PCI bus. */
static uint32_t bus_bytes_per_us(int device) {
    enum { BYTES_PER_US_FOR_A_GIGABIT = 125, NVLINK_C2C_BYTES_PER_US = 450 * 1000 };
    return attribute(USES_HOST_PAGE_TABLES, device)
               ? NVLINK_C2C_BYTES_PER_US
               : BYTES_PER_US_FOR_A_GIGABIT * link_figure(device, "max_link_speed") *
                     link_figure(device, "max_link_width");
}

void devices_note_current(void) {
    int device = driver_current_device();
    if ((unsigned)device >= MAX_DEVICES || atomic_fetch_or(&noted, 1ULL << device) >> device & 1)
        return;
    int (*get_name)(char *, int, int) = driver_function("cuDeviceGetName");
    int (*get_uuid)(void *, int) = driver_function("cuDeviceGetUuid_v2");
    int saved_errno = errno;
    char name[128] = "", uuid[16] = {0};
    struct device_record record = {.device = device,
                                   .threads_per_multiprocessor =
                                       attribute(THREADS_PER_MULTIPROCESSOR, device),
                                   .bus_bytes_per_us = bus_bytes_per_us(device),
                                   .capability = 10 * attribute(CAPABILITY_MAJOR, device) +
                                                 attribute(CAPABILITY_MINOR, device),
                                   .multiprocessors = attribute(MULTIPROCESSOR_COUNT, device),
                                   .memory_bus_bits = attribute(MEMORY_BUS_BITS, device)};
    if (get_uuid && get_uuid(uuid, device) == 0)
        record.uuid_hash = hash_bytes(0, uuid, sizeof uuid);
    bool has_name = get_name && get_name(name, sizeof name - 1, device) == 0;
    lock_acquire();
    record.name = has_name ? store_string(name) : 0;
    without_clocks[device] = store_append(RECORD_DEVICE, &record, sizeof record);
    lock_release();
    errno = saved_errno;
}

void devices_note_clocks(void) {
    int device = driver_current_device();
    record_ref ref =
        (unsigned)device < MAX_DEVICES ? atomic_exchange(&without_clocks[device], 0) : 0;
    if (!ref)
        return;
    struct device_record *record = store_at(ref);
    record->clock_khz = attribute(ATTRIBUTE_CLOCK_RATE, device);
    record->memory_clock_khz = attribute(ATTRIBUTE_MEMORY_CLOCK_RATE, device);
}

void devices_abandon(void) {
    noted = 0;
    for (size_t i = 0; i < MAX_DEVICES; i++)
        without_clocks[i] = 0;
}
