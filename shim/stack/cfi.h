/* Reads .eh_frame to learn how one frame leads to its caller's. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum frame_base { BASE_UNKNOWN, BASE_SP, BASE_FP };

enum saved_at {
    SAVED_NOWHERE,   /* The register still holds the caller's value. */
    SAVED_UNDEFINED, /* For the return address: this is the outermost frame. */
    SAVED_AT_CFA,
    SAVED_AT_FP,
    SAVED_ELSEWHERE,
};

struct saved_register {
    enum saved_at at;
    int64_t offset;
};

/* The canonical frame address (CFA) is the caller's stack pointer. */
struct frame_rule {
    enum frame_base cfa_base;
    int64_t cfa_offset;
    bool cfa_is_indirect; /* Base plus offset is where the CFA is kept, as after realignment. */
    struct saved_register frame_pointer, return_address;
    bool is_signal_frame;
    uintptr_t function_start;
};

/* `table` is the module's .eh_frame_hdr. False if no entry covers `pc`, or it is not understood. */
bool cfi_find_rule(const uint8_t *table, uintptr_t pc, struct frame_rule *rule);
