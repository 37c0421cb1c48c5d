#!/usr/bin/env bash
# Keeps history with no server, for performance.sh. TIDEMARK_STORE is one of:
#   artifacts        GitHub Actions artifacts of the branch $TIDEMARK_BASE; see github.yml.
#   remote:path      A bucket, as rclone names it.
#   /a/folder        A folder that all jobs share.
#
# usage: store.sh fetch WORK, or store.sh keep WORK JOB
#
# Each job of the base branch adds one archive, and changes none: its database, its own results, and the list of the
# archives that the database holds. The next job starts from the newest, and adds the results of those that it lacks.
# So jobs that run at once lose nothing.
set -euo pipefail
store=$TIDEMARK_STORE
work=$2

# `list` prints "<Unix time> <name>" for each archive.
named_by_time() { sed -n 's/^tidemark-\([0-9]*\)-.*\.tar\.gz$/\1 &/p'; }
if [[ $store == artifacts ]]; then
  api=repos/$GITHUB_REPOSITORY/actions/artifacts
  export TIDEMARK_BASE=${TIDEMARK_BASE:-main}
  # A pull request can upload an artifact too, and from a fork its branch can have any name.
  list() {
    gh api --paginate "$api?name=${TIDEMARK_ARTIFACT:-tidemark}&per_page=100" --jq '.artifacts[] | select(.expired | not)
      | select(.workflow_run | .head_branch == env.TIDEMARK_BASE and .head_repository_id == .repository_id)
      | "\(.created_at | fromdate) \(.id)"'
  }
  get() { gh api "$api/$1/zip" >"$work/artifact.zip" && unzip -p "$work/artifact.zip"; }
  put() { mkdir -p "$RUNNER_TEMP/tidemark" && mv "$1" "$RUNNER_TEMP/tidemark/"; }
  remove() { gh api --method DELETE "$api/$1"; }
elif [[ $store == *:* ]]; then
  list() { rclone lsf --files-only "$store" | named_by_time; }
  get() { rclone cat "$store/$1"; }
  put() { rclone copy "$1" "$store"; }
  remove() { rclone deletefile "$store/$1"; }
else
  list() { find "$store/" -maxdepth 1 -printf '%f\n' | named_by_time; }
  get() { cat "$store/$1"; }
  put() { cp "$1" "$store/.${1##*/}" && mv "$store/.${1##*/}" "$store/${1##*/}"; }
  remove() { rm -f "$store/$1"; }
fi

fetch() {
  list | sort -rn >"$work/archives"
  : >"$work/held"
  local name parts=(history.db held)
  while read -r -u 3 _ name; do
    grep -qxF "$name" "$work/held" && continue
    get "$name" | tar -xzf - -C "$work" "${parts[@]}"
    parts=(drop)
  done 3<"$work/archives"
}

keep() {
  local job=$1 time name
  name=$work/tidemark-$(date +%s)-$job.tar.gz
  mkdir -p "$work/new/drop"
  tidemark export "$work/new/history.db" >/dev/null
  cut -d' ' -f2 "$work/archives" >"$work/new/held"
  cp -rp "$work/drop/$job"-* "$work/new/drop/"
  tar -czf "$name" -C "$work/new" history.db held drop
  put "$name"

  # Every running job has seen an archive that is a day old. One that is also held by a stored one is needless.
  while read -r -u 3 time name; do
    if ((time < $(date +%s) - 86400)) && grep -qxF "$name" "$work/held"; then remove "$name" || true; fi
  done 3<"$work/archives"
}

case $1 in
  fetch) fetch ;;
  keep) keep "$3" ;;
esac
