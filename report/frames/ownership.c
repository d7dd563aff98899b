#include "frames/ownership.h"

#include <string.h>
#include <unistd.h>

#include "base/paths.h"
#include "base/text.h"
#include "common/files.h"
#include "frames/repository.h"

/* clang-format off */
/* Only what lies below a checkout's root is compared with these, so a checkout may lie in one. */
static const char *const foreign_folders[] = {
    "/usr/include", "/usr/lib", "/usr/lib64", "/usr/local/include", "/usr/local/lib",
    "/usr/local/lib64", "/usr/local/go", "/lib", "/lib64", "/opt/conda", "/nix/store", "/rustc",
    "site-packages", "dist-packages", "lib/python3", "lib/python3.*", "lib64/python3.*",
    "include/c++", "_deps", "third_party", "thirdparty", "3rdparty",
    "vcpkg_installed", ".conan", ".conan2", "opt/spack", "conda/envs", ".conda", "miniconda3",
    "anaconda3", "miniforge3", "micromamba", "torchinductor_*", ".triton", ".cargo/registry",
    ".rustup", "go/pkg/mod", NULL};
/* These say too little outside a checkout, where one could be the name of an account. */
static const char *const vendored_folders[] = {"third-party", "vendor", "vendored", "_vendor", NULL};
/* Tools put other people's code here, with or without its .git. The last five are Bazel's. */
static const char *const fetched_folders[] = {
    "_deps/*-src", ".cargo/git/checkouts", ".conan/data", ".conan2/p",
    "bazel-out/*/*/external", "execroot/*/external", "_bazel_*/*/external", "*.runfiles/*/external",
    "_solib_*/*external_S*", NULL};
/* clang-format on */

static bool lies_in_any(const char *path, const char *const folders[]) {
    for (; *folders; folders++) {
        const char *rest = path_after_match(*folders, path);
        if (rest && *rest)
            return true;
    }
    return false;
}

static bool holds(const char *folder, const char *name) {
    return access(arena_format("%s/%s", folder, name), F_OK) == 0;
}

static bool is_environment(const char *folder) {
    return holds(folder, "pyvenv.cfg") || holds(folder, "conda-meta");
}

static bool is_foreign_within(const char *root, const char *path) {
    for (const char *folder = path; (folder = path_parent(folder)) && path_below(root, folder);)
        if (is_environment(folder))
            return true;
    const char *within = path_below(root, path);
    return lies_in_any(within, foreign_folders) || lies_in_any(within, vendored_folders);
}

/* Inductor and Triton name what they generate after a hash, wherever their caches are. */
static bool is_generated(const char *path) {
    enum { HASH_LETTERS = 52 };
    static const char *const names[] = {"<eval_with_key>", "__autograph_generated_file",
                                        "_remote_module_", "__triton_launcher",
                                        "<cupy",           NULL};
    const char *name = path_basename(path), *folder = path_parent(path);
    return starts_with_any(path, names) || starts_with_any(name, names) ||
           (*name == 'c' && strspn(name, "abcdefghijklmnopqrstuvwxyz234567") == HASH_LETTERS) ||
           (folder &&
            strspn(path_basename(folder), "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567") == HASH_LETTERS);
}

/* A launcher such as torchrun lies beside the interpreter. */
static bool is_launcher(const char *path) {
    const char *folder = path_parent(path);
    return folder && ends_with(folder, "/bin") && is_environment(arena_format("%s/..", folder));
}

static enum owner owner_by_place(const char *path, bool exists) {
    if (lies_in_any(path, fetched_folders))
        return OWNER_OTHER;
    const char *root = repository_around(path);
    if (!root)
        return lies_in_any(path, foreign_folders) ? OWNER_OTHER : OWNER_UNKNOWN;
    /* A library that was built elsewhere may name a path that happens to be in a checkout here. */
    return is_foreign_within(root, path) ? OWNER_OTHER : exists ? OWNER_USER : OWNER_UNKNOWN;
}

/* How much of the path the most exact pattern leaves over. */
static size_t least_rest(string_list patterns, const char *path) {
    size_t least = SIZE_MAX;
    FOR_EACH (pattern, patterns) {
        const char *rest = path_after_match(pattern, path);
        least = rest && strlen(rest) < least ? strlen(rest) : least;
    }
    return least;
}

static enum owner owner_by_claim(struct code_claims claims, const char *path) {
    size_t mine = least_rest(claims.mine, path), not_mine = least_rest(claims.not_mine, path);
    return mine < not_mine ? OWNER_USER : not_mine < SIZE_MAX ? OWNER_OTHER : OWNER_UNKNOWN;
}

static struct ownership_verdict judge(struct code_claims claims, const char *name,
                                      const char *real) {
    struct ownership_verdict verdict = {.claimed = owner_by_claim(claims, name)};
    if (real && !verdict.claimed)
        verdict.claimed = owner_by_claim(claims, real);
    if (real)
        verdict.placed = owner_by_place(real, true);
    if (!verdict.placed && (!real || strcmp(name, real) != 0))
        verdict.placed = owner_by_place(name, real != NULL);
    if (is_generated(name))
        verdict.placed = OWNER_OTHER;
    return verdict;
}

struct ownership_verdict ownership_of_source(struct ownership *ownership, const char *name,
                                             const char *real) {
    uint64_t key = hash_text(hash_text(0, real ? real : ""), name);
    struct ownership_verdict *verdict = index_get(&ownership->verdicts, key);
    if (!verdict) {
        verdict = index_put(&ownership->verdicts, key, NEW(struct ownership_verdict));
        *verdict = judge(ownership->claims, name, real);
        /* Bazel names the sources of other repositories so. */
        if (starts_with(name, "external/") || starts_with(name, "<frozen ") ||
            (!verdict->placed && real && is_launcher(real)))
            verdict->placed = OWNER_OTHER;
    }
    return *verdict;
}

struct ownership_verdict ownership_of_module(struct ownership *ownership, const char *path) {
    uint64_t key = hash_text(1, path);
    struct ownership_verdict *verdict = index_get(&ownership->verdicts, key);
    if (!verdict) {
        verdict = index_put(&ownership->verdicts, key, NEW(struct ownership_verdict));
        *verdict = judge(ownership->claims, path_normalised(path), path_real(path));
    }
    return *verdict;
}
