# Shared by the checks: a temporary directory, package installation, and a baseline run.
set -euo pipefail
ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cd "$ROOT"

run_as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo --preserve-env env PATH="$PATH" "$@"; fi
}

if [ -z "${TEMP_DIR:-}" ]; then
    TEMP_DIR=$(mktemp -d)
    export TEMP_DIR
    trap 'rm -rf "$TEMP_DIR" 2>/dev/null || run_as_root rm -rf "$TEMP_DIR"' EXIT  # some checks run as root
fi
PYTHON=$ROOT/.venv/bin/python
SNAKEMAKE=("$PYTHON" -m snakemake --snakefile "$ROOT/Snakefile")
FIGURES=(figures/single_interface.pdf figures/regression_invariance.pdf)
QUICK_PRESET=(--config preset=quick)
PLUGIN_CONFIG=(--configfile "$ROOT/.ci/plugin/config.yaml")

# Run a command with its output in last.log, and print the end of that log if it fails.
run_quietly() {
    "$@" >"$TEMP_DIR/last.log" 2>&1 || { tail -n 80 "$TEMP_DIR/last.log"; return 1; }
}

# run_baseline [TARGET...]: run the quick preset locally from the checkout, for later comparison.
run_baseline() {
    run_quietly "${SNAKEMAKE[@]}" "$@" --cores 2 --directory "$TEMP_DIR/baseline" "${QUICK_PRESET[@]}"
}

# assert_same_tables DIRECTORY: fail unless the run in DIRECTORY has the baseline's tables.
assert_same_tables() {
    "$PYTHON" "$ROOT/.ci/compare_tables.py" "$1/results" "$TEMP_DIR/baseline/results"
}

# assert_same_plugin_tables DIRECTORY: likewise for a run of PLUGIN_CONFIG, which has its own baseline.
assert_same_plugin_tables() {
    run_in_directory "plugin baseline" "${SNAKEMAKE[@]}" --cores 2 "${PLUGIN_CONFIG[@]}"
    "$PYTHON" "$ROOT/.ci/compare_tables.py" "$1/results" "$TEMP_DIR/plugin baseline/results"
    grep -q "Drawn by a plugin" "$1/figures/wave.svg"
}

# install_package PREFIX SOURCE: install a wheel or a git URL into a new virtual environment, with
# the dependency versions of the lock file.
install_package() {
    uv export --quiet --all-extras --no-dev --no-hashes --no-emit-project >"$TEMP_DIR/pins.txt"
    uv venv --quiet --python "$PYTHON" "$1"
    uv pip install --quiet --compile-bytecode --python "$1" --constraints "$TEMP_DIR/pins.txt" "$2"
}

install_wheel() {
    [ -d "$TEMP_DIR/wheel" ] && return
    uv build --quiet --out-dir "$TEMP_DIR/dist"
    install_package "$TEMP_DIR/wheel" "$(echo "$TEMP_DIR"/dist/*.whl)"
}

# run_in_directory NAME COMMAND...: run COMMAND in $TEMP_DIR/NAME, which is created if needed.
run_in_directory() {
    mkdir -p "$TEMP_DIR/$1"
    (cd "$TEMP_DIR/$1" && run_quietly "${@:2}")
}

# create_conda_environment PREFIX PACKAGE...: install the packages from conda-forge.
create_conda_environment() {
    run_quietly "$(command -v micromamba || echo conda)" create --yes --channel conda-forge --prefix "$@"
}
