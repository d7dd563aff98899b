/* In each step, 4 ms of work on one stream come before 4 ms on another, by the means that its
 * argument names. It is built against CUDA's own headers. */
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <string.h>

static const char *way;
static cudaStream_t first, second;
static cudaEvent_t event, other_event;
static cudaGraph_t graph;
static cudaGraphExec_t executable;
static CUgreenCtx green;

static int is(const char *name) {
    return strcmp(way, name) == 0;
}

static void launch(cudaStream_t stream, cudaEvent_t completion) {
    static int us = 4000;
    cudaLaunchAttribute attributes[] = {
        {.id = cudaLaunchAttributePriority},
        {.id = cudaLaunchAttributeProgrammaticEvent, .val.programmaticEvent.event = completion}};
    unsigned blocks = green && stream == first ? 64 : 1024;
    cudaLaunchConfig_t config = {{blocks, 1, 1}, {256, 1, 1}, 0,
                                 stream,         attributes,  completion ? 2 : 1};
    cudaLaunchKernelExC(&config, &us, NULL);
}

static void build_graph(void) {
    cudaGraphNode_t node = NULL;
    cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal);
    if (is("captured_wait"))
        cudaStreamWaitEvent(first, event, cudaEventWaitExternal);
    launch(first, NULL);
    if (is("captured_record"))
        cudaEventRecordWithFlags(event, first, cudaEventRecordExternal);
    cudaStreamEndCapture(first, &graph);
    if (is("wait_node"))
        cudaGraphAddEventWaitNode(&node, graph, NULL, 0, event);
    if (is("record_node") || is("set_event") || is("set_exec_event"))
        cudaGraphAddEventRecordNode(&node, graph, NULL, 0, is("record_node") ? event : other_event);
    if (is("set_event"))
        cudaGraphEventRecordNodeSetEvent(node, event);
#if CUDART_VERSION >= 13000
    if (is("any_node"))
        cudaGraphAddNode(&node, graph, NULL, NULL, 0,
                         &(struct cudaGraphNodeParams){cudaGraphNodeTypeEventRecord,
                                                       .eventRecord.event = event});
#endif
    cudaGraphInstantiate(&executable, graph, 0);
    if (is("set_exec_event"))
        cudaGraphExecEventRecordNodeSetEvent(executable, node, event);
}

static void take_step(void) {
    if (is("captured_wait") || is("wait_node")) {
        launch(second, NULL);
        cudaEventRecord(event, second);
        cudaGraphLaunch(executable, first);
    } else if (is("context_wait") || is("green_wait")) {
        launch(second, NULL);
        cudaEventRecord(event, second);
        is("green_wait") ? cuGreenCtxWaitEvent(green, event) : cuCtxWaitEvent(NULL, event);
        launch(first, NULL);
    } else {
        if (is("attribute") || is("context_record") || is("green_record"))
            launch(first, is("attribute") ? event : NULL);
        else
            cudaGraphLaunch(executable, first);
        if (is("context_record") || is("green_record"))
            is("green_record") ? cuGreenCtxRecordEvent(green, event)
                               : cuCtxRecordEvent(NULL, event);
        cudaStreamWaitEvent(second, event, 0);
        launch(second, NULL);
    }
    cudaStreamSynchronize(strstr(way, "wait") ? first : second);
}

#if CUDART_VERSION >= 13030
/* None of the captured work runs. */
static void recapture(void) {
    void *memory;
    cudaStreamBeginRecaptureToGraph(first, cudaStreamCaptureModeGlobal, graph, NULL);
    cudaMallocAsync(&memory, 1, first);
    launch(first, NULL);
    launch(first, NULL);
    cudaStreamEndCapture(first, &graph);
    cudaGraphExecUpdate(executable, graph, NULL);
    cudaGraphLaunch(executable, first);
    cudaExecutionCtxSynchronize((cudaExecutionContext_t)green);
}
#else
static void recapture(void) {}
#endif

int main(int count, char **arguments) {
    way = arguments[count - 1];
    if (strstr(way, "green") || is("recapture")) {
        cuGreenCtxCreate(&green, NULL, 0, CU_GREEN_CTX_DEFAULT_STREAM);
        cuGreenCtxStreamCreate(&first, green, CU_STREAM_NON_BLOCKING, 0);
    } else {
        cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking);
    }
    cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
    cudaEventCreate(&event);
    cudaEventCreate(&other_event);
    build_graph();
    for (int step = 0; step < 20; step++)
        is("recapture") ? recapture() : take_step();
    return 0;
}
