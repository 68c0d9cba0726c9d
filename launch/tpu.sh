#!/usr/bin/env bash
# A Cloud TPU VM, or a slice of several hosts.
#
#   launch/tpu.sh [--dry-run] create NAME
#   launch/tpu.sh [--dry-run] run NAME r2f train --distributed --config=r2f_base --workdir=gs://BUCKET/base
#   launch/tpu.sh [--dry-run] log NAME
#   launch/tpu.sh [--dry-run] delete NAME       # It costs money until you do.
#
# ZONE is required. TYPE is v6e-8 unless set, and RUNTIME follows from it.
# SPOT=1 asks for a pre-emptible VM. QUEUED=1 waits for capacity; set it for delete too.
set -euo pipefail
# shellcheck source=launch/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
read_arguments "$@"
((${#ARGUMENTS[@]} >= 2)) || usage
require ZONE

NAME=${ARGUMENTS[1]}
TYPE=${TYPE:-v6e-8}
case $TYPE in
  v6e*) RUNTIME=${RUNTIME:-v2-alpha-tpuv6e} ;;
  v5lite*) RUNTIME=${RUNTIME:-v2-alpha-tpuv5-lite} ;;
  v5p*) RUNTIME=${RUNTIME:-v2-alpha-tpuv5} ;;
  *) RUNTIME=${RUNTIME:-tpu-ubuntu2204-base} ;;
esac
OPTIONS=("--zone=$ZONE" "--accelerator-type=$TYPE")
[[ ${SPOT:-0} == 0 ]] || OPTIONS+=(--spot)
if [[ ${QUEUED:-0} == 0 ]]; then
  RESOURCE=(gcloud compute tpus tpu-vm) DELETE=(--quiet) OPTIONS+=("--version=$RUNTIME")
else
  RESOURCE=(gcloud compute tpus queued-resources) DELETE=(--quiet --force)
  OPTIONS+=("--node-id=$NAME" "--runtime-version=$RUNTIME")
fi

copy() { run gcloud compute tpus tpu-vm scp "$1" "$NAME:" "--zone=$ZONE" --worker=all; }
remote() { run gcloud compute tpus tpu-vm ssh "$NAME" "--zone=$ZONE" --worker=all "--command=$1"; }

case ${ARGUMENTS[0]} in
  create) exists "${RESOURCE[@]}" describe "$NAME" "--zone=$ZONE" || run "${RESOURCE[@]}" create "$NAME" "${OPTIONS[@]}" ;;
  delete) run "${RESOURCE[@]}" delete "$NAME" "--zone=$ZONE" "${DELETE[@]}" ;;
  run) start_remotely "${ARGUMENTS[@]:2}" ;;
  log) remote "tail -n 20 .docjax/job.log" ;;
  *) usage ;;
esac
