name: @NAME@
on:
  pull_request:
  merge_group:
  push: {branches: [@BRANCH@]}
jobs:
  @NAME@: # The required check. Its token cannot write the history.
    if: github.event_name != 'push'
    runs-on: ubuntu-latest
    permissions: {contents: read, pull-requests: write}
    steps: &steps
      - {uses: actions/checkout@v7, with: {fetch-depth: 100}}
      - {uses: actions/setup-node@v7, with: {node-version: 26}}
      - run: @BUILD@
      - uses: actions/cache/restore@v6 # Earlier attempts, so that a re-run cannot erase a failure.
        with: {path: ~/tidemark, key: "@NAME@/${{ github.run_id }}/${{ github.run_attempt }}", restore-keys: @NAME@/}
      - run: @MEASURE@
      - uses: actions/cache/save@v6
        if: always() && github.event_name != 'push'
        with: {path: ~/tidemark, key: "@NAME@/${{ github.run_id }}/${{ github.run_attempt }}"}
      - name: Keep one comment current # A fork's token cannot comment.
        if: ${{ !cancelled() && github.event.pull_request.head.repo.full_name == github.repository }}
        continue-on-error: true
        env: {GH_TOKEN: "${{ github.token }}", NUMBER: "${{ github.event.number }}", MARKER: "<!-- tidemark @NAME@ -->"}
        run: |
          body="$MARKER"$'\n'$(cat ~/verdict.md || echo "tidemark gave no verdict; see the job's log.")
          mine='.[] | select(.user.login == "github-actions[bot]" and (.body | startswith(env.MARKER))) | .url'
          comments=repos/$GITHUB_REPOSITORY/issues/$NUMBER/comments
          url=$(gh api --paginate "$comments" --jq "$mine" | tail -n 1)
          gh api --silent "${url:-$comments}" ${url:+--method PATCH} --raw-field body="$body"
  @NAME@-history:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    permissions: {contents: write}
    steps: *steps
