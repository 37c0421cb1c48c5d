#include <fmt/format.h>

#include <map>

#include "catch.h"
#include "ci/ci_job.h"
#include "labeling/build_boundaries.h"
#include "labeling/labeler.h"
#include "labeling/page_namer.h"
#include "labeling/profile.h"

namespace tidemark {
namespace {

using namespace std::chrono_literals;

AssignmentSettings assignment(std::vector<std::string> overrides = {}) {
  return load_settings("", {"", std::move(overrides)}).assignment;
}

std::string spell(const Label& label) {
  return fmt::format("{} {}{} {} {}", label.project, label.branch, label.history != History::branch ? "*" : "",
                     label.sha.value_or("-"), label.id);
}

TEST_CASE("a path gives the commit and the branch") {
  const auto [directory, expected] = GENERATE(table<std::string, std::string>({
      {"feature/cart/9fceb02/mobile", "default feature/cart 9fceb02 "},
      {"9FCEB02", "default main* 9fceb02 "},
      {"refs/heads/master/1234567", "default master* 1234567 "},
      {"origin/trunk/9fceb02/abcdef12", "default trunk* 9fceb02 "},
      {"deadbeef/9fceb02d0ae598e95dc970b74767f19372d61af8",
       "default deadbeef 9fceb02d0ae598e95dc970b74767f19372d61af8 "},
      {"", "default main* - "},
      {"nightly/2027-01-02", "default main* - "},
      {"nightly/20270102", "default main* - "},
      {"lab/1798879277", "default main* - "},
      {"master/run-7", "default master* - "},
      {"pr-123", "default pr-123 - "},
      {"pr-1798879277", "default pr-1798879277 - "},
      {"pr-123/.unlighthouse/reports/main", "default pr-123 - "},
  }));
  CHECK(spell(Labeler(assignment()).resolve_label({directory})) == expected);
}

TEST_CASE("flags beat build.json, which beats the layout, which beats the path") {
  const Labeler labeler(assignment({"drop.layout={project}/{branch}/{sha}"}));
  LabelSources sources{"shop/feature/cart/9fceb02/mobile"};
  CHECK(spell(labeler.resolve_label(sources)) == "shop feature/cart 9fceb02 ");
  sources.manifest = {.sha = "ABCDEF1", .branch = "refs/heads/main", .id = "7"};
  CHECK(spell(labeler.resolve_label(sources)) == "shop main* abcdef1 7");
  sources.overrides = {.branch = "hotfix", .project = "blog"};
  CHECK(spell(labeler.resolve_label(sources)) == "blog hotfix abcdef1 7");
}

TEST_CASE("a job number that the layout names is no commit") {
  CHECK(spell(Labeler(assignment({"drop.layout={branch}/{id}"})).resolve_label({"main/4711471"})) ==
        "default main* - 4711471");
}

TEST_CASE("a pull request is never taken for the base branch") {
  using Variables = std::map<std::string, std::string>;
  const auto [variables, branch] = GENERATE(table<Variables, std::string>({
      {{{"GITHUB_SHA", "9fceb02"}, {"GITHUB_REF", "refs/heads/main"}, {"GITHUB_EVENT_NAME", "push"}}, "main"},
      {{{"GITHUB_SHA", "9fceb02"}, {"GITHUB_REF", "refs/pull/7/merge"}, {"GITHUB_HEAD_REF", "cart"}}, "cart"},
      {{{"GITHUB_SHA", "9fceb02"}, {"GITHUB_REF", "refs/heads/main"}, {"GITHUB_HEAD_REF", "main"}}, "pull/main"},
      {{{"GITHUB_SHA", "9fceb02"}, {"GITHUB_REF", "refs/heads/main"}, {"GITHUB_EVENT_NAME", "workflow_run"}},
       "pull/main"},
      {{{"GITHUB_SHA", "9fceb02"}, {"GITHUB_REF", "refs/tags/main"}, {"GITHUB_REF_NAME", "main"}}, "pull/main"},
      {{{"CI_COMMIT_SHA", "9fceb02"}, {"CI_COMMIT_BRANCH", "main"}}, "main"},
      {{{"CI_COMMIT_SHA", "9fceb02"}, {"CI_COMMIT_REF_NAME", "main"}, {"CI_MERGE_REQUEST_IID", "7"}}, "pull/main"},
      {{{"GIT_COMMIT", "9fceb02"}, {"GIT_BRANCH", "origin/main"}}, "main"},
      {{{"GIT_COMMIT", "9fceb02"}, {"BRANCH_NAME", "PR-7"}, {"CHANGE_ID", "7"}, {"CHANGE_BRANCH", "master"}},
       "pull/master"},
  }));
  Variables set = variables;
  const CiJob job = detect_ci_job([&](const char* name) { return set[name]; }, "").value();
  CHECK(job.sha == (set["GITHUB_EVENT_NAME"] == "workflow_run" ? "" : "9fceb02"));
  CHECK((job.may_be_base ? job.branch : Labeler(assignment()).get_non_base_name(job.branch)) == branch);
}

TEST_CASE("the default profile goes by numbers") {
  const auto mismatch = [](const Lab& lab) {
    return find_profile_mismatch(lab, {}, assignment().profiles).value_or("");
  };
  const auto lighthouse = [](std::string method, double latency, double down, double cpu) {
    return Lab{Tool::lighthouse, FormFactor::phone, "moto-g4", std::move(method), latency, down, {}, cpu};
  };
  CHECK(mismatch(lighthouse("simulate", 165, 1638.4, 4)).empty());
  CHECK(mismatch(lighthouse("devtools", 562.5, 1474.56, 4)).empty());
  CHECK(mismatch(lighthouse("simulate", 166, 1638.4, 4)) == "latency is 166 ms, not 150 ms (profile moto-g4-fast-3g)");
  CHECK(mismatch(lighthouse("simulate", 150, 1638.4, 8)) == "CPU slowdown is 8x, not 4x (profile moto-g4-fast-3g)");
  Lab shaped{Tool::webpagetest, FormFactor::phone, "moto-g4", "shaped", 150, 1600, 768, 8};
  CHECK(mismatch(shaped).empty());
  shaped.cpu_factor.reset();
  CHECK(mismatch(shaped).empty());
  shaped.latency_ms.reset();
  CHECK(mismatch(shaped).starts_with("the file records no latency"));
}

TEST_CASE("builds start where a page is measured again") {
  struct Load {
    Duration at;
    int page, done = 0;
  };
  const auto starts = [](const std::vector<Load>& loads, bool has_id = false) {
    std::vector<TimedRun> runs(loads.size());
    std::ranges::transform(loads, runs.begin(),
                           [](Load load) { return TimedRun{{load.done, Time(load.at)}, load.page}; });
    return find_build_boundaries(runs, 10min, has_id);
  };
  using Starts = std::vector<std::size_t>;
  CHECK(starts({{0min, 1}, {9min, 1}, {18min, 1}}) == Starts{0});
  CHECK(starts({{0min, 1}, {10min, 1}}) == Starts{0, 1});
  CHECK(starts({{0min, 1}, {10min, 1}}, true) == Starts{0});
  CHECK(starts({{0min, 1}, {5h, 2}, {301min, 2}}) == Starts{0});     // A late shard.
  CHECK(starts({{0min, 1}, {5h, 2}, {301min, 1}}) == Starts{0, 1});  // The next night, with a new page first.
  CHECK(starts({{0min, 1}, {1min, 1, 1}}, true) == Starts{0, 1});    // After `done`.
  std::vector<Load> endless;
  for (auto at = 0min; at < 4h; at += 5min) endless.push_back({at, 1});
  CHECK(starts(endless) == Starts{0, 36});
}

TEST_CASE("rewrites map a preview host onto one page, its steps and its redirects") {
  const PageNamer namer(std::vector<Rewrite>{{R"(pr-\d+\.(shop\.example))", R"(\1)"}});
  CHECK(namer.get_page_name("https://pr-7.shop.example/a", "Load (pr-7.shop.example/a)") ==
        "https://shop.example/a [Load (shop.example/a)]");
  CHECK(namer.normalize_redirect("https://pr-7.shop.example/a", "https://pr-7.shop.example/login") == "/login");
  CHECK(namer.normalize_redirect("http://shop.example/a", "https://shop.example/a/").empty());
  CHECK(namer.normalize_redirect("http://shop.example/a", "https://www.shop.example/a").empty());
}

TEST_CASE("a subdomain is the same site, and a neighbour under co.uk is not") {
  CHECK_FALSE(leaves_site("https://shop.example/", "https://m.shop.example/"));
  CHECK_FALSE(leaves_site("https://shop.example/", "/login"));
  CHECK(leaves_site("https://shop.example/", "https://sso.example/"));
  CHECK(leaves_site("https://shop.co.uk/", "https://sso.co.uk/"));
  CHECK(leaves_site("https://shop.vercel.app/", "https://sso.vercel.app/"));
  CHECK_FALSE(leaves_site("https://www.bbc.de/", "https://m.bbc.de/"));
}

}  // namespace
}  // namespace tidemark
