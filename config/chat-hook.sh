#!/usr/bin/env bash
# An example hook: posts an event's text to a chat's incoming webhook, as {"text": ...}. It needs curl and jq.
# That fits Slack, Mattermost, Rocket.Chat and Google Chat, and Discord if the URL ends in /slack.
#
#   [hook]
#   command = ["/usr/share/tidemark/chat-hook.sh", "/etc/tidemark/webhook-url"]
#
# The URL is a secret, so it is read from a file: settings are saved in the database, and arguments show in ps.
set -euo pipefail

url=$(tr -d '[:space:]' <"${1:?usage: chat-hook.sh FILE-WITH-URL}")

# The text quotes uploads. Escaped, and in a code block, it cannot mention anyone or forge a link.
jq '{text: ("```\n" + (.text | gsub("&"; "&amp;") | gsub("<"; "&lt;") | gsub(">"; "&gt;") | gsub("`"; "\u2019") | .[:1990]) + "\n```")}' |
  curl --silent --show-error --fail --max-time 20 --output /dev/null \
    --header 'Content-Type: application/json' --data-binary @- --config <(printf 'url = "%s"\n' "$url")
