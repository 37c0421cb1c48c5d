#include "measure/bisect.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "measure/measurement_loop.h"
#include "model/commit.h"
#include "parsers/url.h"
#include "util/log.h"

namespace tidemark {
namespace {

struct RegressionRange {
  std::string good_sha, bad_sha, branch;
  Time bad_time;
  std::string page, lab, metric;
};

RegressionRange select_regression(const Json& status, const std::string& project, const RegressionFilter& filter) {
  std::vector<RegressionRange> ranges;
  for (const Json& change : status.at("open")) {
    if (change.at("project") != (project.empty() ? std::string(k_default_project) : project) ||
        change.at("sha").is_null() || change.at("last_good_sha").is_null())
      continue;
    const auto get_text = [](const Json& object, const char* key) { return object.at(key).get<std::string>(); };
    for (const Json& series : change.at("series")) {
      ranges.push_back({.good_sha = get_text(change, "last_good_sha"),
                        .bad_sha = get_text(change, "sha"),
                        .branch = get_text(change, "branch"),
                        .bad_time = parse_time(get_text(change, "time")).value(),
                        .page = get_text(series, "page"),
                        .lab = get_text(series, "lab"),
                        .metric = get_text(series, "metric")});
    }
  }
  std::erase_if(ranges, [&](const RegressionRange& range) {
    return (!filter.sha.empty() && !is_same_commit(range.bad_sha, to_lower_case(filter.sha))) ||
           (!filter.page.empty() && !matches_page_name(filter.page, range.page)) ||
           (!filter.metric.empty() && parse_metric(filter.metric) != parse_metric(range.metric));
  });
  if (ranges.empty()) throw Error("no open regression of the base branch matches, so there is nothing to bisect");
  // A size is decided by the first attempt, on any machine.
  return *std::ranges::max_element(ranges, {}, [](const RegressionRange& range) {
    return std::pair(range.bad_time, is_size(parse_metric(range.metric)));
  });
}

// Returns whether the commit has the regression, or std::nullopt if its verdict does not tell.
std::optional<bool> has_regression(const Json& verdict, const RegressionRange& range) {
  if (verdict.is_null()) return std::nullopt;
  for (const Json& check : verdict.at("checks")) {
    if (check.at("page") != range.page || check.at("lab") != range.lab || check.at("metric") != range.metric) continue;
    const auto status = find_by_name<Status>(check.at("status").get<std::string>());
    if (status == Status::fail) return true;
    if (status >= Status::improvement) return false;
  }
  return std::nullopt;
}

class Bisection {
 public:
  Bisection(const Project& project, Backend& backend, RegressionRange range)
      : project_(project), backend_(backend), range_(std::move(range)) {
    constexpr int k_max_range_length = 1000;
    project.git.fetch_commit(range_.bad_sha, k_max_range_length);
    commits_ = project.git.list_commits_between(range_.good_sha, range_.bad_sha);
    if (commits_.empty()) {
      throw Error("git does not have the commits from {} to {}; fetch the base branch", shorten_sha(range_.good_sha),
                  shorten_sha(range_.bad_sha));
    }
    commits_.insert(commits_.begin(), range_.good_sha);
    bad_index_ = commits_.size() - 1;
    good_build_ = std::make_unique<LazyBuild>(project, range_.good_sha);
  }

  BisectResult run() {
    int build_count = 0;
    for (; const auto index = select_next_index(); ++build_count) test_commit(*index);
    return {.page = range_.page,
            .metric = range_.metric,
            .last_good_sha = commits_[good_index_],
            .suspect_shas = {std::from_range, std::span(commits_).subspan(good_index_ + 1, bad_index_ - good_index_)},
            .build_count = build_count};
  }

 private:
  // Returns the untested commit that is nearest to the middle.
  [[nodiscard]] std::optional<std::size_t> select_next_index() const {
    auto indexes = std::views::iota(good_index_ + 1, bad_index_) |
                   std::views::filter([&](std::size_t index) { return !tested_indexes_.contains(index); });
    if (indexes.empty()) return std::nullopt;
    return std::ranges::min(indexes, {},
                            [&](std::size_t index) { return std::max(index - good_index_, bad_index_ - index); });
  }

  void test_commit(std::size_t index) {
    tested_indexes_.insert(index);
    auto build = std::make_unique<LazyBuild>(project_, commits_[index]);
    const auto directory = build->get_directory();
    if (!directory) return;
    Manifest manifest = describe_base_commit(Git(*directory), range_.branch);
    manifest.project = project_.settings.measure.project;
    // A commit lists only its nearest ancestors, so the time must give its position too.
    manifest.time = range_.bad_time - Duration(commits_.size() - index);
    if (!std::ranges::contains(manifest.metadata.ancestors, commits_[good_index_]))
      manifest.metadata.ancestors.push_back(commits_[good_index_]);
    const auto is_bad = has_regression(
        MeasurementLoop(project_, backend_, {*directory, std::move(manifest), true}, *good_build_).run(), range_);
    if (!is_bad) return log("{} could not be judged", shorten_sha(commits_[index]));
    log("{} is {}", shorten_sha(commits_[index]), *is_bad ? "bad" : "good");
    (*is_bad ? bad_index_ : good_index_) = index;
    if (!*is_bad) good_build_ = std::move(build);
  }

  const Project& project_;
  Backend& backend_;
  RegressionRange range_;
  std::vector<std::string> commits_;  // From the last good one to the first bad one.
  std::size_t good_index_ = 0, bad_index_ = 0;
  std::set<std::size_t> tested_indexes_;
  std::unique_ptr<LazyBuild> good_build_;  // For control runs.
};

}  // namespace

BisectResult run_bisection(const Project& project, const RegressionFilter& filter,
                           const std::function<void(const BisectResult&)>& publish) {
  const MeasureSettings& settings = project.settings.measure;
  if (settings.build_command.empty()) throw Error("bisect builds each commit that it tests; set measure.build");
  const auto backend = open_backend(project, {.project = settings.project}, true);
  const RegressionRange range = select_regression(Json::parse(backend->load_status()), settings.project, filter);
  BisectResult result = Bisection(project, *backend, range).run();
  publish(result);
  backend->finish();
  return result;
}

}  // namespace tidemark
