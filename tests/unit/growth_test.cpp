// A build that gains a run is evaluated again only in part, which must never show.

#include <random>

#include "catch.h"
#include "commands/decide.h"
#include "fixtures.h"
#include "recompute.h"

namespace tidemark {
namespace {

using namespace std::chrono_literals;

class Uploads {
 public:
  // Begins with seven builds of the base branch, or batches.
  Uploads(bool is_scheduled, int pages, unsigned seed = 0) : random_(seed) {
    for (int build = 0; build < 7; ++build, time += 1h) {
      for (int page = 0; page < pages; ++page)
        store(is_scheduled ? "2024-01-01" : fmt::format("main/abc000{}", build), page);
    }
    materializer.catch_up();
  }

  int draw_below(int limit) { return static_cast<int>(random_() % limit); }

  void store(const std::string& directory, int page, int stall = 0, const Lab& lab = k_moto_g4) {
    Run run{.url = fmt::format("https://shop.example/{}", page), .time = time += 1s, .lab = lab};
    run.metrics[Metric::lcp] = 2000 + draw_below(100) + stall;
    finish_run(run, "");
    store_file(materializer, directory, std::to_string(++file_count_), {.runs = {run}});
  }

  // Returns the work of evaluation it.
  std::size_t add(const std::string& directory, int page, int stall = 0, const Lab& lab = k_moto_g4) {
    store(directory, page, stall, lab);
    std::size_t work = 0;
    materializer.write([&] { work = materializer.materialize(); });
    return work;
  }

  Time time = *parse_time("2024-01-01");
  storage::Database db{"", storage::Access::create};
  Materializer materializer{db, [this] { return time; }};

 private:
  std::mt19937 random_;
  int file_count_ = 0;
};

TEST_CASE("one more run is judged with no more than its page") {
  constexpr int k_pages = 30;
  const std::string directory = GENERATE("main/abc0009", "cart/abc0009", "2024-01-01");
  Uploads uploads(directory == "2024-01-01", k_pages, GENERATE(generate_seeds(1)));
  const auto stall = [&] { return uploads.draw_below(4) == 0 ? 400 : 0; };

  // Each attempt leaves some pages suspect, and the last pages come late or never.
  for (int attempt = 0; attempt < 2; ++attempt, uploads.time += 1h) {
    for (int page = 0; page < k_pages - 5; ++page) uploads.store(directory, page, stall());
    uploads.materializer.catch_up();
    int costly = 0;
    for (int file = 0; file < 20; ++file)
      costly += uploads.add(directory, uploads.draw_below(k_pages), stall()) < k_pages ? 0 : 1;
    require_invariant(uploads.db);
    CHECK(costly < 5);
  }
}

TEST_CASE("a run that bears on a branch build's other pages has them judged again") {
  const std::string directory = "cart/abc0009";
  Uploads uploads(false, 3);

  SECTION("by a first suspect page, which keeps the attempt group open") {
    uploads.add(directory, 0);
    uploads.add(directory, 1, 400);
    uploads.time += 1h;
    uploads.add(directory, 0, 80);
  }
  SECTION("by an accept file that its shard brings") {
    uploads.add(directory, 0, 400);
    uploads.add(directory, 1, 400);
    const JobMetadata metadata{
        .accept_files = {{"a.toml", "reason = 'intentional'\n[[allow]]\npage = '/0'\nlcp = 900"}}};
    store_file(uploads.materializer, directory + "/shard", "build.json", {.manifest = Manifest{.metadata = metadata}});
    uploads.add(directory + "/shard", 1, 400);
  }
  SECTION("by coming after a newer base build") {
    uploads.add(directory, 0);
    uploads.add("main/abc0008", 0, -100);
    uploads.add(directory, 1);
  }
  SECTION("by coming after an accept has run out") {
    for (int run = 0; run < 5; ++run) uploads.add("cart/abc0008", 0, 3000);
    REQUIRE(apply_decision_request(uploads.materializer,
                                   {.kind = DecisionKind::accept, .build = {"abc0008"}, .reason = "intentional"})
                .accepted.size() == 3);
    uploads.time += std::chrono::days(14) - 1min;
    uploads.add(directory, 1, 400);
    uploads.add(directory, 0, 2000);
    uploads.time += 2min;
    uploads.add(directory, 2);
  }
  require_invariant(uploads.db);
}

TEST_CASE("a run can decide whether a batch measures the last one again") {
  const std::string directory = "2024-01-01";
  Uploads uploads(true, 3);
  for (const int page : {0, 1, 2}) uploads.add(directory, page, page == 2 ? 0 : 400);
  uploads.add(directory, 0, 0, Lab());  // Off the profile.
  uploads.time += 1h;

  SECTION("by a page that was not suspect") {
    uploads.add(directory, 0, 300);
    uploads.add(directory, 2, 400);
  }
  SECTION("by being the first that counts") {
    uploads.add(directory, 0, 0, Lab());
    uploads.add(directory, 0, 300);
  }
  require_invariant(uploads.db);
}

}  // namespace
}  // namespace tidemark
