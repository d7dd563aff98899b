#!/usr/bin/env bash
# Checks the format and lints all code. It needs the build folder that tests/run.sh makes.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=tests/requirements.sh
source tests/requirements.sh
require_packages git clang-format clang-tidy shellcheck python3-venv
require_python_packages ruff==0.14.0 mypy==1.18.2
python_tools=$CUDASPY_TEST_TOOLS/venv/bin

files() {
    git ls-files -z --cached --others --exclude-standard "$@"
}

echo clang-format
files '*.c' '*.h' '*.cpp' '*.cu' '*.cuh' | xargs -0 clang-format --dry-run --Werror
# CUDA C++ is left to nvcc's warnings: clang-tidy cannot parse a current toolkit's headers.
echo clang-tidy
files '*.c' '*.cpp' | xargs -0 -n 8 -P "$(nproc)" clang-tidy -p build --quiet --extra-arg=-Wno-unknown-pragmas 2>&1 |
    sed '/ warnings\? generated\.$/d'
echo shellcheck
files '*.sh' '*.bash' .ci/run | xargs -0 shellcheck --external-sources
echo ruff
"$python_tools/ruff" check --quiet
"$python_tools/ruff" format --check --quiet
echo mypy
files '*.py' ':!tests' | xargs -0 -r "$python_tools/mypy" --strict
