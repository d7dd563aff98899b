/* Imitates PyTorch's autograd engine, by the names of its functions and by its threads: the caller
 * waits and makes no CUDA call, while one thread for each device runs the nodes. */
#include <future>
#include <map>
#include <mutex>
#include <stdexcept>
#include <thread>
#include <vector>

#include "host.h"

/* What later versions add to Engine::execute, and what its caller passes for that. */
#ifdef LAST_TYPE
#define LAST_PARAMETER , LAST_TYPE last
#define LAST_ARGUMENT , 1
#else
#define LAST_PARAMETER
#define LAST_ARGUMENT
constexpr int last = 1;
#endif

namespace at {
struct Tensor {};

NOINLINE void launch(const char *kernel) {
    REQUIRE(cuLaunchKernel((void *)kernel, 200, 1, 1, 64, 1, 1, 0, nullptr, nullptr, nullptr) == 0);
}
} // namespace at

namespace torch::autograd {

/* A node to run, by a letter; see evaluate_function(). */
struct Edge {
    char node;
    int device;
    void (*python)();
};

using edge_list = std::vector<Edge>;
using variable_list = std::vector<at::Tensor>;

struct ReadyQueue {
    std::mutex mutex;
    std::condition_variable has_task;
    std::vector<std::packaged_task<void()>> tasks;
};

namespace generated {
struct AddmmBackward0 {
    static void apply();
};
struct IndexBackward0 {
    static void apply();
};
struct MaskedSelectBackward0 {
    static void apply();
};

NOINLINE void read_back() {
    size_t free_bytes, total_bytes;
    REQUIRE(cudaMemGetInfo(&free_bytes, &total_bytes) == 0);
    at::launch("count");
    REQUIRE(cudaStreamSynchronize(nullptr) == 0);
}

void AddmmBackward0::apply() {
    at::launch("gemm");
}

void IndexBackward0::apply() {
    read_back();
}

void MaskedSelectBackward0::apply() {
    read_back();
}
} // namespace generated

struct Engine {
    variable_list execute(const edge_list &roots, const variable_list &inputs, bool keep_graph,
                          bool create_graph, bool accumulate,
                          const edge_list &outputs LAST_PARAMETER);
    void thread_init(int device, const std::shared_ptr<ReadyQueue> &queue, bool counts);
    void evaluate_function(const Edge &edge);
    std::shared_ptr<ReadyQueue> queue_of(int device);
};

static thread_local bool is_worker;

void Engine::evaluate_function(const Edge &edge) {
    switch (edge.node) {
    case 'a':
        return generated::AddmmBackward0::apply();
    case 'i':
        return generated::IndexBackward0::apply();
    case 'm':
        return generated::MaskedSelectBackward0::apply();
    case '+':
        return at::launch("sum");
    case 'p':
        return edge.python();
    default:
        throw std::runtime_error("out of memory");
    }
}

void Engine::thread_init(int, const std::shared_ptr<ReadyQueue> &queue, bool) {
    for (is_worker = true;;) {
        std::unique_lock<std::mutex> lock(queue->mutex);
        queue->has_task.wait(lock, [&] { return !queue->tasks.empty(); });
        std::packaged_task<void()> task = std::move(queue->tasks.back());
        queue->tasks.pop_back();
        lock.unlock();
        task();
    }
}

std::shared_ptr<ReadyQueue> Engine::queue_of(int device) {
    static std::mutex mutex;
    static std::map<int, std::shared_ptr<ReadyQueue>> queues;
    std::lock_guard<std::mutex> lock(mutex);
    std::shared_ptr<ReadyQueue> &queue = queues[device];
    if (!queue) {
        queue = std::make_shared<ReadyQueue>();
        std::thread([this, device, queue] { thread_init(device, queue, true); }).detach();
    }
    return queue;
}

variable_list Engine::execute(const edge_list &roots, const variable_list &inputs, bool keep_graph,
                              bool create_graph, bool accumulate,
                              const edge_list &outputs LAST_PARAMETER) {
    REQUIRE(last == 1);
    REQUIRE(inputs.size() == 2 && keep_graph && !create_graph && accumulate && outputs.size() == 3);
    for (const Edge &edge : roots) {
        std::packaged_task<void()> task([&] { evaluate_function(edge); });
        std::future<void> done = task.get_future();
        if (is_worker || edge.device < 0) {
            task();
        } else {
            std::shared_ptr<ReadyQueue> queue = queue_of(edge.device);
            std::lock_guard<std::mutex> lock(queue->mutex);
            queue->tasks.push_back(std::move(task));
            queue->has_task.notify_one();
        }
        done.get();
    }
    return variable_list(roots.size());
}
} // namespace torch::autograd

/* False if a node has thrown. */
extern "C" bool run_backward(const char *nodes, int device, void (*python)()) {
    using namespace torch::autograd;
    static Engine engine;
    edge_list roots;
    for (; *nodes; nodes++)
        roots.push_back({*nodes, device, python});
    try {
        REQUIRE(
            engine.execute(roots, variable_list(2), true, false, true, edge_list(3) LAST_ARGUMENT)
                .size() == roots.size());
        return true;
    } catch (const std::runtime_error &) {
        return false;
    }
}
