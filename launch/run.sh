#!/usr/bin/env bash
# Runs a command of this project on this machine, detached, after installing the JAX for its accelerator.
#
#   launch/run.sh [--dry-run] r2f train --config=r2f_base --workdir=gs://BUCKET/base
#
# It is safe to run twice: a job that is running is left alone, and one that has stopped resumes.
# ACCELERATOR (tpu, cuda12, cuda13 or cpu) overrides the detection. JOB_HOME holds the environment and job.log.
set -euo pipefail
# shellcheck source=launch/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
read_arguments "$@"
((${#ARGUMENTS[@]})) || usage

JOB_HOME=${JOB_HOME:-$HOME/.docjax}

detect_accelerator() {
  if command -v nvidia-smi >/dev/null && nvidia-smi >/dev/null 2>&1; then
    echo cuda12
  elif grep -qsx 0x1ae0 /sys/bus/pci/devices/*/vendor && # Google's, on one of the two device drivers.
    { compgen -G '/dev/accel[0-9]*' || compgen -G '/dev/vfio/[0-9]*'; } >/dev/null; then
    echo tpu
  else
    echo cpu
  fi
}

install() {
  local uv=$JOB_HOME/uv/bin/uv jax=jax accelerator=${ACCELERATOR:-$(detect_accelerator)}
  [[ $accelerator == cpu ]] || jax="jax[$accelerator]"
  # A VM's own Python may be too old, and may lack venv. uv needs neither.
  [[ -x $uv ]] || run python3 -m pip install --quiet --target "$JOB_HOME/uv" uv
  [[ -x $JOB_HOME/venv/bin/python ]] || run "$uv" venv --quiet --python '>=3.11,<3.13' "$JOB_HOME/venv"
  run "$uv" pip install --quiet --python "$JOB_HOME/venv/bin/python" --editable "${PROJECT}[tfds]" "$jax" gcsfs
}

if ((DRY_RUN)); then
  install
  run nohup "$JOB_HOME/venv/bin/${ARGUMENTS[0]}" "${ARGUMENTS[@]:1}"
  exit
fi

mkdir -p "$JOB_HOME"
# The job inherits this lock, and so holds it for exactly as long as it lives.
exec 9>"$JOB_HOME/job.lock"
if ! flock --nonblock 9; then
  echo "A job is already running here, so nothing was started. Its log is $JOB_HOME/job.log." >&2
  exit
fi
install
setsid nohup "$JOB_HOME/venv/bin/${ARGUMENTS[0]}" "${ARGUMENTS[@]:1}" </dev/null >>"$JOB_HOME/job.log" 2>&1 &
echo "Started process $!. Follow it with: tail -f $JOB_HOME/job.log" >&2
