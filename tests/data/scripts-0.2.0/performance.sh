#!/usr/bin/env bash
# A CI job for pull requests, merge queues and the base branch alike: it measures with Lighthouse CI, measures suspect
# pages again, and exits with the gate's verdict. Its arguments go to `tidemark label`, such as --pages or --project.
#
# One variable says where history is kept:
#   TIDEMARK_STORE         With no server; see store.sh. Settings come from .tidemark/tidemark.toml.
#   TIDEMARK_HOST          With the daemon, over ssh. TIDEMARK_DROP is its drop folder, if not the service's.
#   TIDEMARK_BASELINE_URL  The daemon's baseline.db, for a pull request that has no key. Nothing is kept.
set -euo pipefail
PATH=$PWD/node_modules/.bin:$PATH
here=$(dirname "${BASH_SOURCE[0]}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
job=job-$(date +%s)-$RANDOM$RANDOM
mkdir "$work/drop"

# Each way defines `prepare`, `submit LOOK`, `gate LOOK FLAG...` and `keep`.
if [[ ${TIDEMARK_HOST:-} ]]; then
  drop=${TIDEMARK_DROP:-/srv/tidemark/drop}
  prepare() { :; }
  submit() {
    local send=(rsync -rtpO "--chmod=D2775,F664")
    "${send[@]}" --exclude=/done "$work/drop/$1/" "$TIDEMARK_HOST:$drop/$1/"
    "${send[@]}" "$work/drop/$1/done" "$TIDEMARK_HOST:$drop/$1/"
  }
  # shellcheck disable=SC2029  # It is meant to expand here, and holds no branch name.
  gate() { ssh "$TIDEMARK_HOST" "tidemark gate $(printf '%q ' "$drop/$1" "${@:2}")"; }
  keep() { :; }
elif [[ ${TIDEMARK_STORE:-} ]]; then
  export TIDEMARK_DB=$work/history.db
  prepare() {
    local settings=.tidemark/tidemark.toml
    [[ -e $settings ]] || settings=/dev/null
    "$here/store.sh" fetch "$work"
    tidemark ingest "$work/drop" --config "$settings" >/dev/null
  }
  submit() { tidemark ingest "$work/drop" >/dev/null; }
  gate() { tidemark gate "$work/drop/$1" "${@:2}"; }
  keep() { "$here/store.sh" keep "$work" "$job"; }
elif [[ ${TIDEMARK_BASELINE_URL:-} ]]; then
  export TIDEMARK_DB=$work/baseline.db
  prepare() { curl --fail --silent --show-error --location --output "$TIDEMARK_DB" "$TIDEMARK_BASELINE_URL"; }
  submit() { :; }
  gate() { tidemark gate "$work/drop/$1" "${@:2}"; }
  keep() { echo "$0: a build of the base branch needs TIDEMARK_HOST, or it is lost" >&2 && exit 2; }
else
  echo "$0: set TIDEMARK_STORE, TIDEMARK_HOST or TIDEMARK_BASELINE_URL" >&2
  exit 2
fi

prepare
urls=()
for number in 1 2 3 4 5; do
  look=$job-$number
  mkdir "$work/drop/$look"
  tidemark label "$work/drop/$look" --id "$look" "$@" >/dev/null
  lhci collect "${urls[@]/#/--url=}" || exit 3
  mv .lighthouseci/lhr-*.json "$work/drop/$look" || exit 3
  touch "$work/drop/$look/done"
  submit "$look"
  mapfile -t urls < <(gate "$look" --format urls)
  ((${#urls[@]})) || break
done

# A build of the base branch is history whatever its verdict.
if [[ $(gate "$look" --format json 2>/dev/null || true) == *'"is_base": true'* ]]; then keep; fi
gate "$look" --format markdown >>"${GITHUB_STEP_SUMMARY:-tidemark.md}" 2>/dev/null || true
gate "$look"
