// The promises, held against a made-up team whose true levels are known. Steps are far larger than noise, so that
// there is one right answer.

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <random>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "catch.h"
#include "commands/decide.h"
#include "fixtures.h"
#include "history/snapshot.h"
#include "model/commit.h"

namespace tidemark {
namespace {

using namespace std::chrono_literals;

const std::array<std::string, 3> k_pages = {"https://shop.example/", "https://shop.example/cart",
                                            "https://shop.example/help"};

// One metric of one page on main, as it really is.
struct Truth {
  struct ScanStep {
    std::string sha;
    double size = 0;
    bool is_partly_fixed = false;
  };

  std::size_t page = 0;
  Metric metric{};
  double accepted = 0;
  std::vector<ScanStep> open;
  double gain = 0;  // Shown by one commit so far.

  [[nodiscard]] double level() const {
    return std::ranges::fold_left(open, accepted - gain,
                                  [](double sum, const ScanStep& step) { return sum + step.size; });
  }

  // Of steps that are about as large, nobody could tell which was undone.
  [[nodiscard]] bool is_distinct(double size) const {
    return std::ranges::all_of(
        open, [&](const ScanStep& step) { return std::abs(step.size - size) > 0.25 * std::max(size, step.size); });
  }
};

using Site = std::array<Metrics, k_pages.size()>;

struct Commit {
  std::string sha, branch;
  Site site;
  ExitCode exit = ExitCode::ok;
  std::optional<std::size_t> lost_page;
  bool may_be_confounded = false;
};

struct Upload {
  std::string directory;
  std::vector<Run> runs;
};

class Team {
 public:
  explicit Team(unsigned seed) : random_(seed) {
    for (std::size_t page = 0; page < k_pages.size(); ++page) {
      truths_.push_back({page, Metric::lcp, 2400});
      truths_.push_back({page, Metric::bytes, 640'000});
    }
    for (int i = 0; i < 6; ++i) deliver(materializer_, measure(merge("")));
  }

  void step() {
    const int roll = draw_below(100);
    if (roll < 40) return merge_a_change();
    if (roll < 46) return merge_with_a_lost_shard();
    if (roll < 54) return run_the_nightly_lab();
    deliver_late_uploads();
    if (roll < 62) return retry_a_commit();
    if (roll < 70) return accept_main();
    if (roll < 92) return open_a_pull_request();
    check_main();
  }

  void check_main() {
    deliver_late_uploads();
    for (const Commit& commit : main_) check(materializer_, commit);
    run_with_snapshot([&](Materializer& copy) {
      check(copy, main_.back());
      check_culprits(copy);
    });
    check_culprits(materializer_);
  }

  std::map<ExitCode, int> exits_checked;

 private:
  int draw_below(int limit) { return static_cast<int>(random_() % limit); }
  double between(double low, double high) { return low + (high - low) * draw_below(1000) / 1000; }
  std::string create_sha() { return fmt::format("{:07x}{:033}", 0xa000000 + ++commit_count_, 0); }

  [[nodiscard]] Site site() const {
    Site now;
    for (const Truth& truth : truths_) now[truth.page][truth.metric] = truth.level();
    return now;
  }

  [[nodiscard]] bool is_red() const {
    return std::ranges::any_of(truths_, [](const Truth& truth) { return !truth.open.empty(); });
  }

  [[nodiscard]] bool has_unconfirmed_gain() const {
    return std::ranges::any_of(truths_, [](const Truth& truth) { return truth.gain > 0; });
  }

  Upload measure(const std::string& directory, const Site& site, const std::function<bool(std::size_t)>& takes_page) {
    clock_ += 1h;
    Upload upload{directory};
    for (std::size_t page = 0; page < k_pages.size(); ++page) {
      for (int i = 0; i < 5 && takes_page(page); ++i) {
        Run& run = upload.runs.emplace_back(
            Run{.url = k_pages[page], .time = clock_ += 1s, .lab = k_moto_g4, .metrics = site[page]});
        *run.metrics[Metric::lcp] += between(-15, 15);
        run.details.request_bytes = {{"/app.js", static_cast<float>(*run.metrics[Metric::bytes])}};
        finish_run(run, "");
      }
    }
    return upload;
  }

  Upload measure(const Commit& commit) {
    return measure(commit.branch + "/" + commit.sha, commit.site,
                   [&](std::size_t page) { return page != commit.lost_page; });
  }

  void deliver(Materializer& materializer, const Upload& upload) {
    store_file(materializer, upload.directory, std::to_string(++file_count_), {.runs = upload.runs});
    store_file(materializer, upload.directory, "done", {.is_done_marker = true});
    materializer.catch_up();
  }

  void deliver_late_uploads() {
    std::ranges::shuffle(late_, random_);
    for (const Upload& upload : std::exchange(late_, {})) deliver(materializer_, upload);
  }

  Commit& merge(const std::string& sha) {
    return main_.emplace_back(
        Commit{sha.empty() ? create_sha() : sha, "main", site(), is_red() ? ExitCode::fail : ExitCode::ok});
  }

  void change(Truth& truth, const std::string& sha) {
    auto& open = truth.open;
    const int roll = draw_below(100);
    const double size = between(0.3, 0.6) * truth.level();
    if (roll < 30) {
      if (open.size() < 3 && truth.is_distinct(size)) open.push_back({sha, size});
    } else if (open.empty()) {
      if (roll < 50 && truth.accepted > 2000) truth.gain = 0.25 * truth.accepted;
    } else if (roll < 80) {
      open.erase(open.begin() + draw_below(static_cast<int>(open.size())));
    } else if (auto& last = open.back();
               !last.is_partly_fixed && truth.is_distinct(0.4 * last.size) && truth.is_distinct(0.6 * last.size)) {
      last = {last.sha, 0.6 * last.size, true};
    }
  }

  void merge_a_change() {
    const std::string sha = create_sha();
    for (Truth& truth : truths_) {
      if (truth.gain > 0) {
        truth.accepted -= std::exchange(truth.gain, 0);
      } else if (draw_below(truth.open.empty() ? 8 : 2) == 0) {
        change(truth, sha);
      }
    }
    const Commit& commit = merge(sha);
    if (draw_below(5) == 0) return late_.push_back(measure(commit));
    if (draw_below(5) != 0) return deliver(materializer_, measure(commit));
    // In two shards, of which one is late.
    const std::string directory = "main/" + sha;
    deliver(materializer_, measure(directory + "/a", commit.site, [](std::size_t page) { return page != 0; }));
    if (late_.empty()) CHECK(result(materializer_, commit).get_exit_code() != ExitCode::ok);
    late_.push_back(measure(directory + "/b", commit.site, [](std::size_t page) { return page == 0; }));
  }

  void merge_with_a_lost_shard() {
    if (has_unconfirmed_gain()) return;
    Commit& commit = merge("");
    commit.lost_page = draw_below(k_pages.size());
    const bool shows_regression = std::ranges::any_of(
        truths_, [&](const Truth& truth) { return !truth.open.empty() && truth.page != commit.lost_page; });
    commit.exit = shows_regression ? ExitCode::fail : ExitCode::unjudged;
    deliver(materializer_, measure(commit));
  }

  // What is deployed has nothing to do with what is merged.
  void run_the_nightly_lab() {
    const Site deployed = main_[random_() % main_.size()].site;
    const std::size_t pages = 1 + draw_below(k_pages.size());
    deliver(materializer_, measure(fmt::format("nightly/2024-01-01T{:04}", file_count_), deployed,
                                   [&](std::size_t page) { return page < pages; }));
  }

  void retry_a_commit() {
    const Commit& commit = main_[main_.size() - 1 - draw_below(draw_below(2) == 0 ? 2 : 6)];
    deliver(materializer_, measure(commit));
    check(materializer_, commit);
  }

  DecisionResult accept(const Commit& commit, const std::string& page) {
    return apply_decision_request(
        materializer_, {.kind = DecisionKind::accept, .build = {commit.sha}, .page = page, .reason = "intentional"});
  }

  void accept_main() {
    Commit& commit = main_.back();
    if (commit.lost_page) return;
    const auto page = draw_below(2) == 0 ? std::optional<std::size_t>(draw_below(k_pages.size())) : std::nullopt;
    std::size_t shown = 0;
    for (Truth& truth : truths_) {
      if (truth.open.empty() || page.value_or(truth.page) != truth.page) continue;
      truth = {truth.page, truth.metric, truth.level()};
      ++shown;
    }
    CHECK(accept(commit, page ? k_pages[*page] : "").accepted.size() == shown);
    commit.exit = is_red() ? ExitCode::fail : ExitCode::ok;
    check(materializer_, commit);
  }

  // On the database, and on a copy that was exported just before the job's upload, perhaps several commits later.
  void evaluate_everywhere(Commit commit, int commits_meanwhile) {
    const Upload upload = measure(commit);
    // A failure may be the fault of a base commit that lacks the page.
    commit.may_be_confounded = main_.back().lost_page.has_value();
    for (int i = 0; i < commits_meanwhile; ++i) merge_a_change();
    deliver_late_uploads();
    run_with_snapshot([&](Materializer& copy) {
      deliver(copy, upload);
      check(copy, commit);
    });
    deliver(materializer_, upload);
    check(materializer_, commit);
  }

  void open_a_pull_request() {
    Commit commit{create_sha(), fmt::format("pr-{}", commit_count_), site()};
    const Truth truth = truths_[random_() % truths_.size()];
    auto& value = commit.site[truth.page][truth.metric];
    const auto add_regression = [&] {
      value = 1.5 * (*value + truth.gain);
      commit.exit = ExitCode::fail;
    };
    const int roll = draw_below(100);
    if (roll < 50) add_regression();
    if (roll >= 85) {
      commit.lost_page = truth.page;
      commit.exit = ExitCode::unjudged;
    }
    if (roll >= 25) return evaluate_everywhere(commit, draw_below(3) == 0 ? draw_below(8) : 0);

    evaluate_everywhere(commit, 0);
    if (roll < 10) {  // One lucky retry.
      deliver(materializer_, measure({commit.sha, commit.branch, site()}));
      CHECK(result(materializer_, commit).get_exit_code() != ExitCode::ok);
      return;
    }
    accept(commit, "");
    commit = {create_sha(), commit.branch, commit.site};
    evaluate_everywhere(commit, 0);
    commit.sha = create_sha();
    add_regression();
    evaluate_everywhere(commit, 0);
  }

  void run_with_snapshot(const std::function<void(Materializer&)>& use) {
    storage::Database db("", storage::Access::create);
    fill_snapshot(materializer_, db);
    Materializer copy(db, [this] { return clock_; });
    INFO("on a baseline copy");
    use(copy);
  }

  static GateResult result(const Materializer& materializer, const Commit& commit) {
    return load_combined_gate_result(materializer.get_db(),
                                     select_deciding_builds(find_matching_builds(materializer.get_db(), {commit.sha})));
  }

  void check(const Materializer& materializer, const Commit& commit) {
    const GateResult given = result(materializer, commit);
    const std::string worst = given.checks.empty() ? "" : given.checks[0].page + " " + given.checks[0].reason;
    CAPTURE(commit.sha, commit.branch, get_name(given.status), worst);
    // Frequent steps look like noise, so a step may need a second attempt.
    const bool is_undecided = given.get_exit_code() == ExitCode::retry ||
                              (commit.may_be_confounded && given.get_exit_code() == ExitCode::unjudged);
    REQUIRE((given.get_exit_code() == commit.exit || is_undecided));
    REQUIRE(materializer.get_db().load_or_default<Status>("SELECT verdict FROM builds WHERE sha = ? ORDER BY time DESC",
                                                          commit.sha) == given.status);
    ++exits_checked[given.get_exit_code()];
  }

  void check_culprits(const Materializer& materializer) {
    INFO(fmt::format(
        "{}", fmt::join(materializer.get_db().load_all<std::string>(
                            "SELECT page || metric || substr(first_sha, 1, 7) FROM regressions WHERE state = 'open'"),
                        "; ")));
    using Culprits = std::tuple<std::string, Metric, std::string>;
    std::vector<Culprits> guilty;
    const GateResult last = result(materializer, main_.back());
    for (const Truth& truth : truths_) {
      const auto check = std::ranges::find_if(
          last.checks, [&](const auto& row) { return row.page == k_pages[truth.page] && row.metric == truth.metric; });
      for (const Truth::ScanStep& step : truth.open) {
        guilty.emplace_back(k_pages[truth.page], truth.metric, step.sha);
        if (check != last.checks.end()) REQUIRE(check->reason.contains(shorten_sha(step.sha)));
      }
    }
    auto culprit_shas = materializer.get_db().load_all<Culprits>(
        "SELECT page, metric, first_sha FROM regressions WHERE state = 'open' AND history = 'commits'");
    std::ranges::sort(guilty);
    std::ranges::sort(culprit_shas);
    REQUIRE(culprit_shas == guilty);
  }

  std::mt19937 random_;
  Time clock_ = *parse_time("2024-01-01");
  storage::Database db_{"", storage::Access::create};
  Materializer materializer_{db_, [this] { return clock_; }};
  std::vector<Truth> truths_;
  std::deque<Commit> main_;
  std::vector<Upload> late_;
  int commit_count_ = 0, file_count_ = 0;
};

TEST_CASE("every exit code and blamed commit is the true one, on the database and on a baseline copy") {
  const unsigned seed = GENERATE(generate_seeds(12));
  Team team(seed);
  for (int step = 0; step < 120; ++step) {
    CAPTURE(seed, step);
    team.step();
  }
  CAPTURE(seed);
  team.check_main();
  CHECK(team.exits_checked[ExitCode::ok] > 0);
  CHECK(team.exits_checked[ExitCode::fail] > 10 * team.exits_checked[ExitCode::retry]);
}

}  // namespace
}  // namespace tidemark
