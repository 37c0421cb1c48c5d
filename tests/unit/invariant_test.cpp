// The one invariant: after any sequence of events, everything derived equals a full recompute.

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <filesystem>
#include <random>

#include "catch.h"
#include "commands/decide.h"
#include "commands/prune.h"
#include "fixtures.h"
#include "model/commit.h"
#include "recompute.h"

namespace tidemark {
namespace {

using namespace std::chrono_literals;

class RandomScenario {
 public:
  explicit RandomScenario(unsigned seed) : random_(seed) {
    std::filesystem::create_directories(directory_);
    restart();
  }
  RandomScenario(const RandomScenario&) = delete;
  RandomScenario& operator=(const RandomScenario&) = delete;
  ~RandomScenario() { std::filesystem::remove_all(directory_); }

  Materializer& get_materializer() { return *materializer_; }

  void step() {
    if (!last_directory_.empty() && draw_below(3) == 0) return drop_more_runs();
    const int roll = draw_below(100);
    if (roll < 69) return drop_runs();
    if (roll < 72) return drop_file(draw_directory(), draw_small_file());
    // One in the drop directory itself would label nearly every later run alike.
    if (const auto directory = draw_directory(); roll < 76 && !directory.empty()) {
      return drop_file(directory, {.manifest = draw_manifest()});
    }
    if (roll < 79) return drop_file(draw_directory(), {.is_done_marker = true});
    if (roll < 91) return draw_decision();
    if (roll < 94) return materializer_->change_settings({"", {draw_setting()}});
    if (roll < 95) prune_expired(*materializer_, false);
    restart();
  }

  int decision_count = 0;  // Those that were not refused.

 private:
  int draw_below(int limit) { return static_cast<int>(random_() % limit); }
  std::string draw_one(const std::vector<std::string>& choices) { return choices[random_() % choices.size()]; }
  std::string draw_sha() {
    return fmt::format("abc{:04}{}", draw_below(3) == 0 ? draw_below(commit_count_ + 1) : commit_count_,
                       draw_below(6) == 0 ? "" : "ff");
  }

  std::string draw_directory() {
    if (draw_below(5) == 0) return draw_one({"", "nightly/2024-01-01", "staging"});
    return draw_one({"main/", "main/", "main/", "master/", "cart/"}) + draw_sha() + draw_one({"", "", "/shard"});
  }

  Manifest draw_manifest() {
    Manifest manifest{
        .id = draw_one({"", "1", "2"}), .runner = draw_one({"", "", "large"}), .readable = draw_below(5) != 0};
    if (draw_below(2) == 0) manifest.sha = draw_one({draw_sha(), "$GIT_SHA"});
    if (draw_below(3) == 0) manifest.time = clock_ - 1h * draw_below(50);
    // Older commits only, since a commit that descends from itself has no order.
    const int own = manifest.sha && is_sha(*manifest.sha) ? std::stoi(manifest.sha->substr(3, 4)) : 0;
    for (int older = own - 1 - draw_below(2); older >= 0 && draw_below(4) != 0; older -= 1 + draw_below(2)) {
      manifest.metadata.ancestors.push_back(fmt::format("abc{:04}", older));
    }
    if (draw_below(4) == 0) manifest.metadata.pages = {draw_one({"/", "/cart", "/help"})};
    if (draw_below(3) == 0) {
      manifest.metadata.accept_files[draw_one({"a.toml", "b.toml", "c.toml"})] =
          "reason = 'intentional'\n[[allow]]\npage = '/*'\n" +
          draw_one({"lcp = 600\nbytes = 60000", "gone = true", "redirect = '/login'",
                    "regression = '" + draw_sha() + "'", "typo"});
    }
    return manifest;
  }

  // Under one of a few names, so that a bad file is also replaced.
  ArtifactContent draw_small_file() {
    return draw_below(3) == 0 ? ArtifactContent{.status = ArtifactStatus::ignored}
                              : ArtifactContent{.status = ArtifactStatus::rejected, .reason = "it is bad"};
  }

  std::string draw_setting() {
    return draw_one({"gate.window=5", "gate.window=12", "gate.k=1", "gate.rule=plain", "gate.rule=second-look",
                     "gate.min_runs=2", "gate.min_runs=1", "gate.accept_after=3", "metrics.lcp.budget=2700",
                     "profiles=any", "profiles=moto-g4-fast-3g", "drop.build_gap=2h", "drop.build_gap=10m",
                     "base_branches=main,cart", "base_branches=main,master", "bad_shas=" + draw_sha(), "drop.settle=0",
                     "retention.branch_builds=1ms"});
  }

  Run draw_run(Time time) {
    if (!past_runs_.empty() && draw_below(8) == 0) return past_runs_[random_() % past_runs_.size()];
    Run run{.url = draw_one({"https://shop.example/", "https://shop.example/", "https://shop.example/cart"}),
            .stripped_components = draw_one({"", "", "", "", "", ":3000", ":4000", ":41000 #inbox"}),
            .redirect = draw_below(25) == 0 ? "https://shop.example/login" : "",
            .time = draw_below(40) == 0 ? std::nullopt : std::optional(time),
            .lab = k_moto_g4};
    if (draw_below(15) == 0) run.lab.cpu_factor = 2;
    if (draw_below(10) == 0) run.mark_invalid(draw_below(2) == 0 ? Outcome::failed : Outcome::timeout, "it failed");
    run.metrics[Metric::lcp] = level_ + draw_below(100) + (draw_below(8) == 0 ? 600 : 0);
    if (draw_below(20) != 0) run.metrics[Metric::tbt] = 100 + 2 * commit_count_ + draw_below(20);
    run.metrics[Metric::bytes] = 100 * level_;
    run.details.request_bytes = {{"/app.js", static_cast<float>(100 * level_)}};
    // Most runs have covariates: work groups and a benchmark, or the benchmark alone.
    const float slowdown = 1 + static_cast<float>(draw_below(3) == 0 ? draw_below(20) : draw_below(3)) / 10;
    if (draw_below(10) != 0) run.details.benchmark_index = 2000 / slowdown;
    if (draw_below(10) != 0)
      std::ranges::generate(run.details.work, [&] { return slowdown * static_cast<float>(100 + draw_below(20)); });
    if (run.metrics[Metric::tbt]) *run.metrics[Metric::tbt] *= slowdown;
    run.details.browser_version = fmt::format("Chrome {}", 150 + commit_count_ / 25);
    finish_run(run, "");
    return past_runs_.emplace_back(run);
  }

  void drop_runs() {
    if (draw_below(2) == 0) ++commit_count_;
    if (draw_below(15) == 0) level_ = 900 + 500 * draw_below(5);
    clock_ += 1min * (draw_below(2) == 0 ? draw_below(8) : draw_below(200));
    const Time time = draw_below(6) == 0 ? clock_ - 1min * draw_below(3000) : clock_;  // A late build.
    ArtifactContent content;
    for (int i = draw_below(4); i >= 0; --i) content.runs.push_back(draw_run(time + 1s * draw_below(900)));
    const std::string directory = draw_directory();
    if (!directory.empty() && draw_below(3) == 0) drop_file(directory, {.manifest = draw_manifest()});
    drop_file(directory, content);
    std::tie(last_directory_, last_time_) =
        std::pair(directory, std::ranges::max(content.runs, {}, &Run::time).time.value_or(time));
  }

  // As while a build is being uploaded.
  void drop_more_runs() {
    last_time_ += 1s * (draw_below(700) - 50);
    drop_file(last_directory_, {.runs = {draw_run(last_time_)}});
  }

  void drop_file(const std::string& directory, const ArtifactContent& content) {
    std::string name = content.runs.empty() ? "small" : std::to_string(++file_count_);
    if (content.manifest) name = "build.json";
    if (content.is_done_marker) name = "done";
    store_file(*materializer_, directory, name, content);
    if (draw_below(4) != 0) materializer_->catch_up();
  }

  void draw_decision() {
    DecisionRequest request{.kind = draw_below(2) == 0 ? DecisionKind::accept : DecisionKind::exclude,
                            .reason = "test"};
    const auto names = db_->load_all<std::string>("SELECT build FROM builds");
    request.build.text = names.empty() || draw_below(2) == 0 ? draw_sha() : draw_one(names);
    if (draw_below(4) == 0) request.page = "/cart";
    if (request.kind == DecisionKind::accept && draw_below(4) == 0) request.metric = Metric::lcp;
    if (request.kind == DecisionKind::accept && draw_below(6) == 0) request = {request.kind, {}, clock_};
    if (!decisions_.empty() && draw_below(3) == 0) {
      request = decisions_[random_() % decisions_.size()];
      request.undo = true;
    }
    try {
      apply_decision_request(*materializer_, request);
      decisions_.push_back(request);
      ++decision_count;
    } catch (const Error& error) {
      // Any other error is a fault. A refusal must preserve the invariant too.
      const std::string_view message = error.what();
      if (!message.starts_with("there is no ") && !message.contains("give more digits")) throw;
    }
  }

  void restart() {
    materializer_.reset();
    db_.reset();
    materializer_.emplace(db_.emplace(directory_ / "test.db", storage::Access::create), [this] { return clock_; });
  }

  std::filesystem::path directory_ =
      std::filesystem::temp_directory_path() / fmt::format("tidemark-invariant-{}", getpid());
  std::mt19937 random_;
  std::optional<storage::Database> db_;
  std::optional<Materializer> materializer_;
  Time clock_ = *parse_time("2024-01-01");
  std::string last_directory_;
  Time last_time_;
  int commit_count_ = 0, level_ = 2000;
  std::int64_t file_count_ = 0;
  std::vector<Run> past_runs_;
  std::vector<DecisionRequest> decisions_;
};

TEST_CASE("any sequence of arrivals, decisions, settings and restarts equals a full recompute") {
  const unsigned seed = GENERATE(generate_seeds(12));
  RandomScenario scenario(seed);
  int max_check_count = 0;
  for (int step = 1; step <= 300; ++step) {
    scenario.step();
    if (step % 20 != 0) continue;
    scenario.get_materializer().catch_up();
    CAPTURE(seed, step);
    require_invariant(scenario.get_materializer().get_db());
    max_check_count = std::max(max_check_count, scenario.get_materializer().get_db().load_or_default<int>(
                                                    "SELECT count(*) FROM checks WHERE upper > 0"));
  }
  CHECK(max_check_count > 10);
  CHECK(scenario.decision_count >= 5);
}

TEST_CASE("a re-run of an old commit is judged only until it is forgotten, and equals a full recompute") {
  constexpr int k_commits = 400;
  std::mt19937 random(GENERATE(generate_seeds(2)));
  const auto draw_below = [&](int limit) { return static_cast<int>(random() % limit); };
  const Time start = *parse_time("2024-01-01");
  storage::Database db("", storage::Access::create);
  Materializer materializer(db, [&] { return start + 1h * 2 * k_commits; });
  int files = 0;
  const auto measure = [&](const std::string& branch, int commit, Duration later, double bytes) {
    Run run{.url = "https://shop.example/", .time = start + 1h * commit + later + 1ms * ++files, .lab = k_moto_g4};
    run.metrics[Metric::lcp] = 2000 + draw_below(100);
    run.metrics[Metric::bytes] = bytes;
    run.details.request_bytes = {{fmt::format("/app{}.js", draw_below(3)), static_cast<float>(bytes)}};
    finish_run(run, "");
    store_file(materializer, fmt::format("{}/abc{:04}", branch, commit), std::to_string(files), {.runs = {run}});
  };
  const auto get_usual_bytes = [](int commit) { return commit >= 340 && commit < 350 ? 900'000 : 600'000; };
  for (int commit = 0; commit < k_commits; ++commit) {
    measure("main", commit, {}, get_usual_bytes(commit));
    if (commit % 10 == 0) measure("cart", commit, 30min, 700'000);
  }
  materializer.catch_up();

  for (const int commit : {30, 150}) {
    measure("main", commit, 1h * k_commits, 600'000);
    std::size_t work = 0;
    materializer.write([&] { work = materializer.materialize(); });
    CHECK(work < 250);
  }
  for (int step = 0; step < 8; ++step) {
    const int commit = draw_below(k_commits);
    measure(draw_below(4) == 0 ? "cart" : "main", commit, draw_below(2) == 0 ? 1min : 1h * draw_below(k_commits),
            draw_below(3) == 0 ? 750'000 : get_usual_bytes(commit));
    materializer.catch_up();
    require_invariant(db);
  }
}

// A base branch that starts with eight commits of one 600 kB page, an hour apart.
class ScriptedHistory {
 public:
  ScriptedHistory() {
    for (int commit = 0; commit < 8; ++commit) add_runs(fmt::format("main/abc{:04}", commit), commit, "/", 600'000);
  }

  // The runs fail if `bytes` is std::nullopt.
  void add_runs(const std::string& directory, int hour, const std::string& path, std::optional<float> bytes,
                int run_count = 5) {
    ArtifactContent content;
    for (int index = 0; index < run_count; ++index) {
      Run run{.url = "https://shop.example" + path, .time = start_ + 1h * hour + 1s * index, .lab = k_moto_g4};
      run.metrics[Metric::bytes] = bytes.value_or(1);
      if (!bytes) run.mark_invalid(Outcome::failed, "HTTP 500");
      finish_run(run, "");
      content.runs.push_back(run);
    }
    store_file(materializer_, directory, "runs.json", content);
    materializer_.catch_up();
  }

  void add_manifest(const std::string& directory, const Manifest& manifest) {
    store_file(materializer_, directory, "build.json", {.manifest = manifest});
    materializer_.catch_up();
  }

  void add_accept_file(const std::string& directory, const std::string& waiver) {
    Manifest manifest;
    manifest.metadata.accept_files["a.toml"] = "reason = 'intentional'\n[[allow]]\npage = '/*'\n" + waiver;
    add_manifest(directory, manifest);
  }

  std::vector<std::string> list_regression_states() {
    require_invariant(db_);
    return db_.load_all<std::string>("SELECT state FROM regressions");
  }

  std::string get_last_reason() {
    return db_.load_or_default<std::string>("SELECT reason FROM checks ORDER BY time DESC");
  }

 private:
  Time start_ = *parse_time("2024-01-01");
  storage::Database db_{"", storage::Access::create};
  Materializer materializer_{db_, [this] { return start_ + 1000h; }};
};

TEST_CASE("an accept file stops counting when its runs move to another build") {
  ScriptedHistory history;
  history.add_runs("main/abc0008/home", 8, "/", 750'000);
  history.add_accept_file("main/abc0008/shard", "bytes = 200000");
  history.add_runs("main/abc0008/shard/cart", 8, "/cart", 600'000);
  CHECK(history.list_regression_states() == std::vector<std::string>{"accepted"});
  history.add_manifest("main/abc0008/shard/cart", {.sha = "def0001", .branch = "cart"});
  CHECK(history.list_regression_states() == std::vector<std::string>{"open"});
}

TEST_CASE("a series is expected again when the build that removed it leaves the base branch") {
  ScriptedHistory history;
  history.add_runs("main/abc0008", 8, "/", 750'000);
  history.add_accept_file("main/abc0009", "gone = true");
  history.add_runs("main/abc0009/cart", 9, "/cart", 600'000);
  CHECK(history.list_regression_states() == std::vector<std::string>{"retired"});
  history.add_manifest("main/abc0009/cart", {.sha = "def0001", .branch = "cart"});
  CHECK(history.list_regression_states() == std::vector<std::string>{"open"});
}

TEST_CASE("the reasons of later builds follow a batch that is renamed") {
  ScriptedHistory history;
  const auto get_directory = [](int day) { return fmt::format("nightly/2024-01-{:02}", day); };
  for (int day = 1; day <= 16; ++day) history.add_runs(get_directory(day), 24 * day, "/", day < 9 ? 600'000 : 750'000);
  history.add_manifest(get_directory(9), {.id = "renamed"});
  CHECK(history.list_regression_states() == std::vector<std::string>{"open"});
  CHECK(history.get_last_reason().contains("renamed-"));
}

TEST_CASE("an accept file's pending waiver does not depend on a later commit") {
  ScriptedHistory history;
  history.add_accept_file("main/abc0008", "regression = 'abc0009'");
  history.add_runs("main/abc0008", 8, "/", std::nullopt);
  history.add_runs("main/abc0009", 9, "/", 750'000);
  CHECK(history.list_regression_states() == std::vector<std::string>{"open"});
}

TEST_CASE("an accept file's regression is accepted when the commit that it names arrives late") {
  ScriptedHistory history;
  // One run is not enough to confirm the step, so its range includes commit 9.
  for (const int commit : {8, 10, 11, 12})
    history.add_runs(fmt::format("main/abc{:04}", commit), commit, "/", 750'000, 1);
  history.add_accept_file("main/abc0013", "regression = 'abc0009'");
  history.add_runs("main/abc0013", 13, "/cart", 600'000);
  history.add_runs("main/abc0014", 14, "/", 750'000);
  CHECK(history.list_regression_states() == std::vector<std::string>{"open"});
  history.add_runs("main/abc0009", 9, "/cart", 600'000);
  CHECK(history.list_regression_states() == std::vector<std::string>{"accepted"});
}

}  // namespace
}  // namespace tidemark
