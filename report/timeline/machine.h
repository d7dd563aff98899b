/* All that the model assumes of a machine. The rest comes from the device or from the run. */
#pragma once

/* Measured against CUPTI on an H100 and an H200. They are latencies of the driver and of the GPU's
 * front end, so they matter only beside work of a few microseconds. */
enum {
    START_LATENCY_NS = 2000, /* from the end of a launch to the start of its kernel */
    QUEUED_GAP_NS = 1200,    /* between two kernels on one stream */
    WAKE_NS = 3000,          /* from the end of the work to the end of the wait for it */
    EMPTY_KERNEL_NS = 1100,
    LEAST_WORK_NS = 900,
    UNSAMPLED_NS = 2000,

    /* What a pair of events holds besides the work. */
    QUEUED_PAIR_NS = 2500,   /* on a stream that is busy */
    IDLE_PAIR_NS = 1000,     /* on an idle one, beyond the host's time in the call */
    PROMPT_EVENT_NS = 1500,  /* that a host usually takes to record an event */
    WAITING_PAIR_NS = 10000, /* around a call that waits, since the host must wake for the second */
    PAIR_ERROR_NS = 500,     /* how far a kernel's time is then off */
};

/* Upper limits, with room to spare on the same machine. */
enum {
    QUEUEING_NS = 10 * 1000,           /* of a launch, when the queue has room */
    GRAPH_LAUNCH_NS = 20 * 1000,       /* on the host, after the first */
    MOST_WAIT_OVERHEAD_NS = 40 * 1000, /* that a wait takes beyond the work */
    MAX_IN_FLIGHT = 1024,              /* A launch waits for room beyond this many on a device. */
};

/* Another process's turn on an H100 lasts up to 2.4 ms, and several may come first. */
enum { SHORTEST_TURN_NS = 300 * 1000, LONGEST_TURNS_NS = 10 * 1000 * 1000 };

/* An H200 lowers its clock when it loses its pauses: the same matrix products took 6 to 8% longer.
 */
enum { HEAVY_KERNEL_NS = 50 * 1000, THROTTLING_PERCENT = 8 };

/* An H100 starts a block in 0.6 ns at best, however little that does. */
enum { BLOCK_START_PS = 600 };

/* The driver copies pageable memory in pieces. An H200 moved each at four fifths of its bus's rate.
 */
enum { STAGING_BYTES = 1 << 20, BUS_PAYLOAD_PERCENT = 80 };

/* For a profile that does not say. They are the most of any card on a PCI bus, 5.0 with 16 lanes.
 */
enum { MOST_THREADS_PER_MULTIPROCESSOR = 2048, MOST_BUS_BYTES_PER_US = 64 * 1000 };
