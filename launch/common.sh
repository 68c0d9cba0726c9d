# shellcheck shell=bash
# What the launch scripts share. Sourced, not run.

PROJECT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
DRY_RUN=0

# Prints the comment at the top of the script.
usage() {
  sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0" >&2
  exit 2
}

# Sets DRY_RUN, and leaves the rest in ARGUMENTS.
read_arguments() {
  ARGUMENTS=()
  local argument
  for argument in "$@"; do
    if [[ $argument == --dry-run ]]; then DRY_RUN=1; else ARGUMENTS+=("$argument"); fi
  done
  [[ ${ARGUMENTS[0]:-} != --help ]] || usage
}

require() {
  local name
  for name in "$@"; do
    [[ -n ${!name:-} ]] || { echo "Set $name first (see $0 --help)." >&2 && exit 2; }
  done
}

# The words as one line that a shell reads back as the same words.
quoted() {
  local line
  printf -v line '%q ' "$@"
  printf '%s\n' "${line% }"
}

run() {
  if ((DRY_RUN)); then quoted "$@"; else "$@"; fi
}

# Whether a describe command finds its resource. A dry run asks nothing.
exists() {
  ! ((DRY_RUN)) && "$@" >/dev/null 2>&1
}

# Copies the project's tracked files, as they are now, and starts the command there.
# The caller defines `copy FILE` and `remote LINE`.
start_remotely() {
  (($#)) || usage
  SCRATCH=$(mktemp -d)
  trap 'rm -rf "$SCRATCH"' EXIT
  # Untracked files stay here: they may be private.
  git -C "$PROJECT" ls-files -z | tar -C "$PROJECT" --null -T - -czf "$SCRATCH/docjax.tar.gz"
  copy "$SCRATCH/docjax.tar.gz"
  remote "mkdir -p docjax && tar -C docjax -xzf docjax.tar.gz && bash docjax/launch/run.sh $(quoted "$@")"
}
