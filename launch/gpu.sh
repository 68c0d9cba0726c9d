#!/usr/bin/env bash
# A Compute Engine VM with GPUs.
#
#   launch/gpu.sh [--dry-run] create NAME
#   launch/gpu.sh [--dry-run] run NAME r2f train --config=r2f_base --workdir=gs://BUCKET/base
#   launch/gpu.sh [--dry-run] log NAME
#   launch/gpu.sh [--dry-run] delete NAME       # It costs money until you do.
#
# ZONE is required. So is IMAGE_FAMILY, to create: an image of IMAGE_PROJECT (deeplearning-platform-release
# unless set) that has the NVIDIA driver. TYPE is a2-highgpu-1g unless set. SPOT=1 asks for a pre-emptible VM.
set -euo pipefail
# shellcheck source=launch/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
read_arguments "$@"
((${#ARGUMENTS[@]} >= 2)) || usage
require ZONE

NAME=${ARGUMENTS[1]}

create() {
  require IMAGE_FAMILY
  local options=(
    "--zone=$ZONE" "--machine-type=${TYPE:-a2-highgpu-1g}" --maintenance-policy=TERMINATE --boot-disk-size=200GB
    "--image-family=$IMAGE_FAMILY" "--image-project=${IMAGE_PROJECT:-deeplearning-platform-release}"
    --metadata=install-nvidia-driver=True --scopes=storage-rw
  )
  [[ ${SPOT:-0} == 0 ]] || options+=(--provisioning-model=SPOT)
  if exists gcloud compute instances describe "$NAME" "--zone=$ZONE"; then
    run gcloud compute instances start "$NAME" "--zone=$ZONE" # A pre-empted VM is only stopped.
  else
    run gcloud compute instances create "$NAME" "${options[@]}"
  fi
}

copy() { run gcloud compute scp "$1" "$NAME:" "--zone=$ZONE"; }
remote() { run gcloud compute ssh "$NAME" "--zone=$ZONE" "--command=$1"; }

case ${ARGUMENTS[0]} in
  create) create ;;
  delete) run gcloud compute instances delete "$NAME" "--zone=$ZONE" --quiet ;;
  run) start_remotely "${ARGUMENTS[@]:2}" ;;
  log) remote "tail -n 20 .docjax/job.log" ;;
  *) usage ;;
esac
