/* A gzipped profile.proto, which pprof, Pyroscope and Parca read. */
#include <zlib.h>

#include "base/fail.h"
#include "base/text.h"
#include "costs/work_names.h"
#include "phrases/summary.h"
#include "render/protobuf.h"
#include "render/renderer.h"

/* The numbers of the fields, from pprof's profile.proto. */
enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE = 2,
    PROFILE_MAPPING = 3,
    PROFILE_LOCATION = 4,
    PROFILE_FUNCTION = 5,
    PROFILE_TEXT = 6,
    PROFILE_DURATION = 10,
    PROFILE_COMMENT = 13,
    PROFILE_DEFAULT_TYPE = 14,
};
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATION = 1, SAMPLE_VALUE };
enum { MAPPING_ID = 1, MAPPING_HAS_FUNCTIONS = 7, MAPPING_HAS_FILES, MAPPING_HAS_LINES };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_LINE = 4 };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_FILE = 4 };

enum { THE_MAPPING = 1 };

enum sample_kind { VALUE_GPU, VALUE_IDLE, VALUE_CALLS, VALUE_CALL_TIME, VALUE_MEMORY, VALUES };

static const struct {
    const char *name, *unit;
} value_types[VALUES] = {{"gpu_time", "nanoseconds"},
                         {"idle_time", "nanoseconds"},
                         {"calls", "count"},
                         {"call_time", "nanoseconds"},
                         {"peak_memory", "bytes"}};

/* The fields of a message may come in any order, so each thing is written when it is first needed.
 */
struct writer {
    const struct report *report;
    struct protobuf profile;
    struct index texts, functions, locations;
};

static uint64_t text_number(struct writer *writer, const char *text) {
    uint64_t *number = index_number(&writer->texts, hash_text(0, text));
    if (!*number) {
        *number = writer->texts.map.count;
        protobuf_text(&writer->profile, PROFILE_TEXT, text_printable(text));
    }
    return *number - 1;
}

static uint64_t function_id(struct writer *writer, const char *name, const char *file) {
    uint64_t *id = index_number(&writer->functions, hash_text(hash_text(0, name), file));
    if (*id)
        return *id;
    *id = writer->functions.map.count;
    uint64_t name_number = text_number(writer, name), file_number = text_number(writer, file);
    size_t start = protobuf_begin(&writer->profile, PROFILE_FUNCTION);
    protobuf_number(&writer->profile, FUNCTION_ID, *id);
    protobuf_number(&writer->profile, FUNCTION_NAME, name_number);
    protobuf_number(&writer->profile, FUNCTION_FILE, file_number);
    protobuf_end(&writer->profile, start);
    return *id;
}

static uint64_t location_id(struct writer *writer, const char *name, const char *file,
                            uint32_t line) {
    uint64_t function = function_id(writer, name, file);
    uint64_t *id = index_number(&writer->locations, hash_mix(hash_mix(0, function), line));
    if (*id)
        return *id;
    *id = writer->locations.map.count;
    size_t start = protobuf_begin(&writer->profile, PROFILE_LOCATION);
    protobuf_number(&writer->profile, LOCATION_ID, *id);
    protobuf_number(&writer->profile, LOCATION_MAPPING, THE_MAPPING);
    size_t line_start = protobuf_begin(&writer->profile, LOCATION_LINE);
    protobuf_number(&writer->profile, LINE_FUNCTION, function);
    protobuf_number(&writer->profile, LINE_NUMBER, line);
    protobuf_end(&writer->profile, line_start);
    protobuf_end(&writer->profile, start);
    return *id;
}

/* `leaf` and `stack` may each be NULL. */
static void add_sample(struct writer *writer, const char *leaf, const struct stack *stack,
                       const uint64_t values[VALUES]) {
    LIST(uint64_t) path = {0};
    if (leaf)
        LIST_ADD(path, location_id(writer, leaf, "", 0));
    frame_list frames =
        stack ? trace_of(writer->report->symbolizer, stack)->frames : (frame_list){0};
    FOR_EACH (frame, frames)
        LIST_ADD(path, location_id(writer, frame.function ? frame.function : phrase_frame(&frame),
                                   frame.file ? frame.file : "", frame.line));
    if (writer->report->is_simulated)
        LIST_ADD(path, location_id(writer, "[simulated]", "", 0));
    size_t start = protobuf_begin(&writer->profile, PROFILE_SAMPLE);
    FOR_EACH (id, path)
        protobuf_number(&writer->profile, SAMPLE_LOCATION, id);
    for (size_t i = 0; i < VALUES; i++)
        protobuf_number(&writer->profile, SAMPLE_VALUE, values[i]);
    protobuf_end(&writer->profile, start);
}

static void add_times(struct writer *writer) {
    const struct report *report = writer->report;
    site_list sites = run_sites(report->run);
    FOR_EACH (site, sites)
        add_sample(
            writer, site->api->name, site->stack,
            (uint64_t[VALUES]){[VALUE_CALLS] = site->calls, [VALUE_CALL_TIME] = site->total_ns});
    if (!report->gpu)
        return;
    FOR_EACH (charge, report->gpu->busy)
        add_sample(writer, work_name(report->symbolizer, charge->site, charge->kernel),
                   charge->site->stack,
                   (uint64_t[VALUES]){[VALUE_GPU] = charge->costs[COST_USUAL_NS]});
    FOR_EACH (total, report->gpu->idle)
        FOR_EACH (charge, total->charges)
            add_sample(writer, charge->site->api->name, charge->site->stack,
                       (uint64_t[VALUES]){[VALUE_IDLE] = charge->costs[COST_USUAL_NS]});
}

static void add_memory(struct writer *writer, const struct space *space) {
    FOR_EACH (holder, space->holders)
        if (holder->held[MOMENT_PEAK].bytes)
            add_sample(writer, holder->stack ? NULL : "[not seen]", holder->stack,
                       (uint64_t[VALUES]){[VALUE_MEMORY] = holder->held[MOMENT_PEAK].bytes});
}

static void add_header(struct writer *writer) {
    const struct report *report = writer->report;
    struct protobuf *profile = &writer->profile;
    text_number(writer, ""); /* The format wants it first. */
    for (size_t i = 0; i < VALUES; i++) {
        uint64_t name = text_number(writer, value_types[i].name),
                 unit = text_number(writer, value_types[i].unit);
        size_t start = protobuf_begin(profile, PROFILE_SAMPLE_TYPE);
        protobuf_number(profile, TYPE_NAME, name);
        protobuf_number(profile, TYPE_UNIT, unit);
        protobuf_end(profile, start);
    }
    /* Without these, pprof would look for a binary to take the names from. */
    size_t start = protobuf_begin(profile, PROFILE_MAPPING);
    protobuf_number(profile, MAPPING_ID, THE_MAPPING);
    for (unsigned field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_LINES; field++)
        protobuf_number(profile, field, true);
    protobuf_end(profile, start);
    protobuf_number(profile, PROFILE_DURATION, report->span_ns);
    protobuf_number(
        profile, PROFILE_DEFAULT_TYPE,
        text_number(writer, value_types[report->gpu ? VALUE_GPU : VALUE_CALL_TIME].name));
    string_list notices = phrase_notices(report);
    if (report->is_simulated)
        LIST_ADD(notices, SIMULATED_NOTICE);
    FOR_EACH (notice, notices)
        protobuf_number(profile, PROFILE_COMMENT, text_number(writer, notice));
}

static void write_gzipped(FILE *file, const struct protobuf *message) {
    enum { WITH_GZIP_HEADER = 16, MEMORY_LEVEL = 8 };
    z_stream stream = {.next_in = message->bytes, .avail_in = (uInt)message->size};
    if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + WITH_GZIP_HEADER,
                     MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        fail("out of memory");
    stream.avail_out = (uInt)deflateBound(&stream, message->size);
    uint8_t *packed = stream.next_out = arena_allocate(stream.avail_out);
    if (deflate(&stream, Z_FINISH) != Z_STREAM_END)
        fail("the profile is too large for pprof");
    fwrite(packed, 1, stream.total_out, file);
    deflateEnd(&stream);
}

void render_pprof(struct output *out, const struct report *report) {
    struct writer writer = {.report = report};
    add_header(&writer);
    add_times(&writer);
    if (report->memory.spaces.count)
        add_memory(&writer, report->memory.spaces.items[0]);
    write_gzipped(out->file, &writer.profile);
}
