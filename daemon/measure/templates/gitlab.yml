# TIDEMARK_TOKEN is a protected, masked CI/CD variable with a project access token that has the scope write_repository.
# Only jobs of protected branches get it, so a merge request cannot write the history.
@NAME@:
  image: node:26-bookworm
@RULES@  variables:
    GIT_DEPTH: "100"
  cache: # Earlier attempts, so that a retry cannot erase a failure.
    key: @NAME@-$CI_COMMIT_REF_SLUG
    paths: [.tidemark-cache]
    when: always
  script:
    - apt-get update -qq && apt-get install -y -qq chromium
    - @BUILD@
    - |
      if [ -n "$TIDEMARK_TOKEN" ]; then
        export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=remote.origin.pushurl
        export GIT_CONFIG_VALUE_0="$CI_SERVER_PROTOCOL://tidemark:$TIDEMARK_TOKEN@$CI_SERVER_FQDN/$CI_PROJECT_PATH.git"
      fi
    - @MEASURE@
  artifacts:
    when: always
    expose_as: @NAME@
    paths: [verdict.md]
