#!/usr/bin/env bash
# A scheduled lab: `tidemark measure` with plain Lighthouse. It measures each URL five times, as one dated batch in the
# drop directory, and then again those that are suspect. It exits 1 if every run failed, and 0 whatever the verdict is.
#
#   usage: lab.sh DROP URL...
#
# A crontab line for a user in the groups tidemark and tidemark-upload (tidemark-lab.timer does the same under systemd):
#   17 3 * * * /usr/share/tidemark/lab.sh /srv/tidemark/drop https://shop.example/ https://shop.example/cart
set -euo pipefail
# npm installs Lighthouse there, and cron leaves it off the PATH.
PATH=$PATH:/usr/local/bin

# Pages take turns, so that a slow minute on this machine does not hit all runs of one page.
collect_reports() {
  local urls run page
  mapfile -t urls <<<"$TIDEMARK_URLS"
  for ((run = 1; run <= TIDEMARK_RUN_COUNT; run++)); do
    for page in "${!urls[@]}"; do
      # Lighthouse saves a failed run too, and tidemark should count it.
      if lighthouse "${urls[page]}" --only-categories=performance --chrome-flags=--headless --quiet \
        --output=json --output-path="$TIDEMARK_OUTPUT_DIRECTORY/page$page-$run.json"; then
        echo >>"$LAB_SUCCESS_LOG"
      else
        echo "lab.sh: run $run of ${urls[page]} failed" >&2
      fi
    done
  done
}

if [[ ${1:-} == --collect ]]; then collect_reports; exit; fi

(($# >= 2)) || { echo "usage: $0 DROP URL..." >&2; exit 2; }
command -v lighthouse >/dev/null || { echo "$0: lighthouse is not on the PATH" >&2; exit 2; }
drop=$1
shift
LAB_SUCCESS_LOG=$(mktemp)
export LAB_SUCCESS_LOG LAB_SCRIPT=$0
trap 'rm "$LAB_SUCCESS_LOG"' EXIT

# shellcheck disable=SC2016  # The collect command's shell expands it.
tidemark measure --batch --save --store "drop:$drop" --runs 5 "${@/#/--url=}" --collect 'bash "$LAB_SCRIPT" --collect' \
  >/dev/null || (($? != 2)) || exit 2
[[ -s $LAB_SUCCESS_LOG ]] || { echo "$0: every run failed" >&2; exit 1; }
