#include "ci/ci_job.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "model/commit.h"
#include "util/text.h"

namespace tidemark {
namespace {

std::string find_first_variable(const Environment& environment, std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (std::string value = environment(name); !value.empty()) return value;
  }
  return {};
}

CiJob read_github_job(const Environment& environment, const std::string& event_text) {
  const auto event = nlohmann::json::parse(strip_bom(event_text), nullptr, false);
  const auto get_field = [&](const char* path) -> std::string {
    const nlohmann::json::json_pointer pointer(path);
    if (!event.is_object() || !event.contains(pointer) || event[pointer].is_null()) return {};
    return event[pointer].is_string() ? event[pointer].get<std::string>() : event[pointer].dump();
  };
  CiJob job{.sha = environment("GITHUB_SHA"),
            .head = get_field("/pull_request/head/sha"),
            .branch = find_first_variable(environment, {"GITHUB_HEAD_REF", "GITHUB_REF_NAME", "GITHUB_REF"}),
            .target = environment("GITHUB_BASE_REF"),
            .default_branch = get_field("/repository/default_branch")};
  if (const std::string run = environment("GITHUB_RUN_ID"); !run.empty()) {
    job.id = run + "-" + environment("GITHUB_RUN_ATTEMPT");
    if (job.id.ends_with('-')) job.id.pop_back();
    if (const std::string server = environment("GITHUB_SERVER_URL"); !server.empty()) {
      job.url = fmt::format("{}/{}/actions/runs/{}", server, environment("GITHUB_REPOSITORY"), run);
    }
  }

  const std::string name = environment("GITHUB_EVENT_NAME");
  // In these three events, GITHUB_SHA and GITHUB_REF name the base branch, and the job checks out another commit.
  if (name == "pull_request_target") {
    job.sha = job.head;
  } else if (name == "workflow_run") {
    job.sha = job.head = get_field("/workflow_run/head_sha");
    if (const std::string branch = get_field("/workflow_run/head_branch"); !branch.empty()) job.branch = branch;
  } else if (name == "issue_comment") {
    job.sha.clear();
    if (const std::string number = get_field("/issue/number"); !number.empty()) job.branch = "pr-" + number;
  } else if (name == "merge_group") {
    job.ancestors = {get_field("/merge_group/base_sha")};
    job.target = normalize_branch(get_field("/merge_group/base_ref"));
  } else if (!job.head.empty()) {
    if (job.sha != job.head) job.ancestors = {get_field("/pull_request/base/sha")};
    if (environment("GITHUB_HEAD_REF").empty()) job.branch = get_field("/pull_request/head/ref");
  } else if (name == "push" && get_field("/forced") != "true") {
    job.ancestors = {get_field("/before")};
  }
  const std::string ref = environment("GITHUB_REF");
  const bool is_branch = (ref.empty() || ref.starts_with("refs/heads/")) && environment("GITHUB_REF_TYPE") != "tag";
  const bool builds_own_ref = name.empty() || name == "push" || name == "schedule" || name == "workflow_dispatch";
  job.may_be_base = builds_own_ref && is_branch && environment("GITHUB_HEAD_REF").empty();
  return job;
}

CiJob read_gitlab_job(const Environment& environment) {
  const auto source = find_first_variable(
      environment, {"CI_MERGE_REQUEST_SOURCE_BRANCH_NAME", "CI_EXTERNAL_PULL_REQUEST_SOURCE_BRANCH_NAME"});
  const bool is_request = !source.empty() || environment("CI_PIPELINE_SOURCE").ends_with("_request_event") ||
                          !environment("CI_MERGE_REQUEST_IID").empty();
  // The source and target SHAs are set only in merged-results pipelines.
  return {
      .sha = environment("CI_COMMIT_SHA"),
      .head = environment("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA"),
      .branch = source.empty() ? find_first_variable(environment, {"CI_COMMIT_BRANCH", "CI_COMMIT_REF_NAME"}) : source,
      .may_be_base = !is_request && environment("CI_COMMIT_TAG").empty(),
      .ancestors = {environment("CI_MERGE_REQUEST_TARGET_BRANCH_SHA"), environment("CI_MERGE_REQUEST_DIFF_BASE_SHA"),
                    is_request ? "" : environment("CI_COMMIT_BEFORE_SHA")},
      .target = environment("CI_MERGE_REQUEST_TARGET_BRANCH_NAME"),
      .default_branch = environment("CI_DEFAULT_BRANCH"),
      .id = environment("CI_PIPELINE_ID"),
      .url = find_first_variable(environment, {"CI_JOB_URL", "CI_PIPELINE_URL"})};
}

CiJob read_jenkins_job(const Environment& environment) {
  const bool may_be_base =
      find_first_variable(environment, {"CHANGE_ID", "CHANGE_BRANCH", "ghprbPullId", "ghprbSourceBranch", "TAG_NAME"})
          .empty();
  return {
      .sha = environment("GIT_COMMIT"),
      .head = environment("ghprbActualCommit"),
      .branch = find_first_variable(environment, {"CHANGE_BRANCH", "ghprbSourceBranch", "BRANCH_NAME", "GIT_BRANCH"}),
      .may_be_base = may_be_base,
      .ancestors = {may_be_base ? environment("GIT_PREVIOUS_COMMIT") : ""},
      .target = find_first_variable(environment, {"CHANGE_TARGET", "ghprbTargetBranch"}),
      .id = environment("BUILD_TAG"),
      .url = environment("BUILD_URL")};
}

}  // namespace

std::optional<CiJob> detect_ci_job(const Environment& environment, const std::string& github_event) {
  CiJob job;
  if (!environment("GITHUB_SHA").empty()) {
    job = read_github_job(environment, github_event);
  } else if (!environment("CI_COMMIT_SHA").empty()) {
    job = read_gitlab_job(environment);
  } else if (!find_first_variable(environment, {"GIT_COMMIT", "JENKINS_URL"}).empty()) {
    job = read_jenkins_job(environment);
  } else {
    return std::nullopt;
  }
  job.branch = normalize_branch(job.branch);
  std::erase_if(job.ancestors, [](const std::string& sha) { return !is_sha(sha); });
  return job;
}

}  // namespace tidemark
