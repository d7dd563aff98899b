/* The size of an element of each CUDA array, since some copies count their width in elements. */
#pragma once

#include "record/observation.h"

/* After a call that has made an array, or has given a level of one. */
void arrays_note(const struct observation *seen);

/* 1 for no array, and for one whose making was not seen. */
uint64_t arrays_element_bytes(uintptr_t array);

/* The bytes of an element, for a call that creates an array and has a description of it. */
uint64_t arrays_described_bytes(const struct observation *seen);
