/* Makes NVTX ranges with NVIDIA's own headers, and prints what NVTX returns. */
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host.h"

#ifdef LEGACY
#include <nvToolsExt.h>
#else
#include <nvtx3/nvToolsExt.h>
#endif
#ifdef PAYLOADS
#include <nvtx3/nvToolsExtPayload.h>
#endif

static void sync_times(int times) {
    for (int i = 0; i < times; i++)
        cudaDeviceSynchronize();
}

#define MESSAGE(type, field, value)                                                                \
    (&(nvtxEventAttributes_t){.version = NVTX_VERSION,                                             \
                              .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,                               \
                              .messageType = NVTX_MESSAGE_TYPE_##type,                             \
                              .message.field = (value)})

static void every_form(void) {
    nvtxDomainHandle_t domain = nvtxDomainCreateA("mine");
    nvtxStringHandle_t text = nvtxDomainRegisterStringA(domain, "registered");
    nvtxStringHandle_t wide_text = nvtxDomainRegisterStringW(domain, L"registered wide");
    nvtxRangePop();
    nvtxRangeEnd(12345);
    printf("push %d\n", nvtxRangePushA("ascii"));
    nvtxRangePushW(L"wide \u00e9\u20ac\U0001f600");
    nvtxRangePushEx(MESSAGE(ASCII, ascii, "ex"));
    nvtxDomainRangePushEx(domain, MESSAGE(REGISTERED, registered, text));
    nvtxMarkA("mark");
    for (int i = 0; i < 3; i++) {
        sync_times(1);
        printf("pop %d\n", nvtxRangePop());
    }
    sync_times(1);
    nvtxDomainRangePop(domain);
    nvtxRangeId_t ids[] = {
        nvtxRangeStartA("start"), nvtxRangeStartW(L"start wide"),
        nvtxRangeStartEx(MESSAGE(UNICODE, unicode, L"start ex")),
        nvtxDomainRangeStartEx(domain, MESSAGE(REGISTERED, registered, wide_text))};
    for (int i = 0; i < 3; i++) {
        sync_times(1);
        nvtxRangeEnd(ids[i]);
    }
    sync_times(1);
    nvtxDomainRangeEnd(domain, ids[3]);
    sync_times(1);
    printf("TSL %d\n", nvtxDomainCreateA("TSL") != NULL);
}

static void *leave_open(void *domain) {
    nvtxDomainHandle_t handle = nvtxDomainCreateA(domain);
    nvtxDomainRangePushEx(handle, MESSAGE(ASCII, ascii, domain));
    sync_times(1);
    return NULL;
}

static void threads(void) {
    nvtxRangeId_t id = nvtxRangeStartA("all");
    nvtxRangePushA("main");
    char *domains[] = {"worker", "CCCL"};
    for (int i = 0; i < 2; i++) {
        pthread_t thread;
        REQUIRE(pthread_create(&thread, NULL, leave_open, domains[i]) == 0);
        pthread_join(thread, NULL);
    }
    nvtxRangePop();
    nvtxRangeEnd(id);
    sync_times(1);
}

static void deep(void) {
    nvtxRangePushA("outer");
    for (int i = 0; i < 100000; i++)
        nvtxRangePushA("inner");
    sync_times(1);
    for (int i = 0; i < 100000; i++)
        nvtxRangePop();
    sync_times(1);
    nvtxRangePop();
    sync_times(1);
}

static void left_open(void) {
    nvtxRangePushA("open");
    usleep(20000);
    sync_times(3);
}

static void killed(void) {
    left_open();
    raise(SIGKILL);
}

static void leaked(void) {
    for (int i = 0; i < 50; i++) {
        nvtxRangePushA("leaked");
        sync_times(2000);
    }
}

static void leaked_in_steps(void) {
    for (int i = 0; i < 500; i++) {
        nvtxRangePushA("step");
        sync_times(i < 400 ? 1 : 5);
        nvtxRangePop();
        nvtxRangePushA("leaked");
    }
}

static void leaked_and_killed(void) {
    leaked();
    raise(SIGKILL);
}

static void payloads(void) {
#ifdef PAYLOADS
    nvtxDomainHandle_t domain = nvtxDomainCreateA("solver");
    nvtxPayloadData_t payload = {NVTX_PAYLOAD_ENTRY_TYPE_CSTRING, 2, "x"};
    nvtxDomainRangePushEx(domain, MESSAGE(ASCII, ascii, "outer"));
    nvtxRangePushPayload(domain, &payload, 1);
    sync_times(1);
    nvtxDomainRangePop(domain);
    sync_times(2);
    nvtxRangePopPayload(domain, &payload, 1);
    sync_times(4);
#endif
}

static void forks(void) {
    left_open();
    pid_t child = fork();
    sync_times(child ? 1 : 2);
    nvtxRangePop();
    sync_times(1);
    int status = 0;
    REQUIRE(!child || (waitpid(child, &status, 0) == child && status == 0));
}

static void environment(void) {
    char name[] = "NVTX_INJECTION64_PATH";
    left_open();
    REQUIRE(!getenv(name));
    execlp("printenv", "printenv", name, NULL);
}

int main(int count, char **arguments) {
    static const struct scenario scenarios[] = {{"every_form", every_form},
                                                {"threads", threads},
                                                {"deep", deep},
                                                {"left_open", left_open},
                                                {"killed", killed},
                                                {"forks", forks},
                                                {"leaked", leaked},
                                                {"leaked_in_steps", leaked_in_steps},
                                                {"leaked_and_killed", leaked_and_killed},
                                                {"payloads", payloads},
                                                {"environment", environment},
                                                {0}};
    REQUIRE(count == 2);
    return run_scenario(scenarios, arguments[1]);
}
