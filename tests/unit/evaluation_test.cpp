#include <random>

#include "catch.h"
#include "evaluation/series_summary.h"
#include "evaluation/summary_statistics.h"
#include "fixtures.h"
#include "simulated_series.h"

namespace tidemark {
namespace {

// One metric of one series. Each value is a build whose runs all have it.
struct MetricSeries : SimulatedSeries {
  // Each returns a letter for each status: the first of its name, and "h" for inherited.
  std::string add_builds(const std::vector<double>& values) {
    std::string letters;
    for (const double value : values) letters += get_letter(add_build(measure(value)).entry);
    return letters;
  }

  [[nodiscard]] std::string test_branches(const std::vector<double>& values) const {
    std::string letters;
    for (const double value : values) letters += get_letter(test_branch(measure(value), count_commits() - 1).entry);
    return letters;
  }

  // The values are attempts at one commit of a branch.
  [[nodiscard]] std::string test_attempts(const std::vector<double>& values) const {
    std::string letters;
    HistoryEntry entry;
    for (const double value : values) {
      entry = test_branch(measure(value), count_commits() - 1, letters.empty() ? nullptr : &entry).entry;
      letters += get_letter(entry);
    }
    return letters;
  }

  [[nodiscard]] MetricSummary summarize() const {
    return summarize_series(list_ancestors(count_commits()), rules, settings).metrics.at(0);
  }

  [[nodiscard]] std::vector<double> list_open_sizes() const {
    std::vector<double> sizes;
    for (const Change& regression : summarize().open_regressions)
      sizes.push_back(std::round(regression.size / 50) * 50);
    return sizes;
  }

  [[nodiscard]] Measurement measure(double value) const {
    CleanRun run;
    run.metrics[metric] = value;
    return {.runs = std::vector(run_count, run)};
  }

  static char get_letter(const HistoryEntry& entry) {
    return entry.status == Status::inherited ? 'h' : get_name(entry.status).front();
  }

  Metric metric = Metric::lcp;
  std::size_t run_count = 5;
};

struct SteadySeries : MetricSeries {
  explicit SteadySeries(History kind = History::commits, std::size_t usual_run_count = 5) {
    history = kind;
    run_count = usual_run_count;
    add_builds({2000, 2010, 1990, 2020, 1980, 2000, 2010, 1990, 2020, 1980, 2000, 2000});
  }
};

TEST_CASE("the P75 of a score is on its low side") {
  std::vector<CleanRun> runs(4);
  for (double score = 0; CleanRun& run : runs) run.metrics[Metric::score] = score += 10;
  CHECK(summarize_metric(Metric::score, runs)->p75 == 17.5);
}

TEST_CASE("the band has floors, unless the rule is plain") {
  MetricSeries series;
  series.metric = Metric::inp;
  CHECK(series.add_builds({188, 192, 190, 195, 187, 191, 189, 193, 190, 188, 194, 190}) == "wwwwwppppppp");
  CHECK(series.test_branches({205, 160, 220, 400}) == "pppf");
  series.settings.rule = Rule::plain;
  CHECK(series.summarize().band.get_lower() == Approx(181.1044));
  CHECK(series.summarize().band.get_upper() == Approx(198.8956));
  CHECK(series.add_builds({205}) == "f");
}

TEST_CASE("a step of exactly the threshold passes, also where binary fractions miss it") {
  MetricSeries series;
  series.metric = Metric::cls;
  series.add_builds(std::vector(8, 0.12));
  CHECK(series.test_branches({0.14, 0.1401}) == "pf");
}

TEST_CASE("several runs fail a quiet series at once, and single runs once they repeat") {
  CHECK(SteadySeries().add_builds({2500}) == "f");
  CHECK(SteadySeries(History::commits, 1).add_builds({2500, 2500, 2500, 2500}) == "ssff");
  CHECK(SteadySeries(History::commits, 1).add_builds({2500, 2000, 2500}) == "sps");
  CHECK(SteadySeries(History::commits, 1).test_attempts({2500, 2500, 2500}) == "ssf");
}

TEST_CASE("a regression stays until it is accepted, and the spread survives that") {
  SteadySeries series;
  const double mad = series.summarize().band.mad;
  CHECK(series.add_builds(std::vector<double>(20, 2600)) == std::string(20, 'f'));
  CHECK(series.test_branches({2650, 3000}) == "hf");
  CHECK(series.add_builds({3500}) == "f");
  CHECK(series.test_branches({3500}) == "h");
  series.waivers = {{.kind = WaiverKind::level, .metric = Metric::lcp, .value = 3500}};
  CHECK(series.add_builds({3500}) == "p");
  series.waivers.clear();
  CHECK(series.summarize().band.median == 3500);
  CHECK(series.summarize().band.mad == Approx(mad));
  CHECK(series.add_builds({3520, 4200}) == "pf");
}

TEST_CASE("an accept covers no more than its size") {
  SteadySeries series;
  series.waivers = {{.kind = WaiverKind::level, .metric = Metric::lcp, .value = 2600, .size = 600}};
  CHECK(series.test_branches({2600, 2650, 2000, 3100}) == "pppf");
  CHECK(series.add_builds({3100}) == "f");
}

TEST_CASE("a step down closes the regression of its size, or else shrinks the newest") {
  SteadySeries series;
  series.add_builds({2600, 2600, 4000, 4000, 4900, 4900});
  CHECK(series.list_open_sizes() == std::vector<double>{600, 1400, 900});
  series.add_builds({3500, 3500});
  CHECK(series.list_open_sizes() == std::vector<double>{600, 900});
  series.add_builds({3100, 3100});
  CHECK(series.list_open_sizes() == std::vector<double>{600, 500});
  CHECK(series.add_builds({2000}) == "p");
  CHECK(series.list_open_sizes().empty());
}

TEST_CASE("an improvement counts once a second commit shows it, or on a live site a fourth batch") {
  CHECK(SteadySeries().add_builds({1500, 2000}) == "ip");
  CHECK(SteadySeries().add_builds({1500, 1500, 1500, 2000}) == "iipf");
  CHECK(SteadySeries(History::scheduled).add_builds({1500, 1500, 1500, 2000}) == "iiip");
  CHECK(SteadySeries(History::scheduled).add_builds({1500, 1500, 1500, 1500, 2000}).back() == 'f');
}

TEST_CASE("a failed commit is never learned as noise, but a live site's short step is") {
  const History history = GENERATE(History::commits, History::scheduled);
  CHECK(SteadySeries(history).add_builds({2500, 2000, 2000, 2500, 2000, 2000, 2500}).back() ==
        (history == History::commits ? 'f' : 's'));
}

TEST_CASE("a budget fails a value that is significantly over it, whatever was accepted") {
  SteadySeries series;
  series.rules.budgets[Metric::lcp] = 2050;
  CHECK(series.test_branches({2050, 2051}) == "pp");
  CHECK(series.test_attempts({2190, 2190, 2190, 2190, 2190}).back() == 'f');
  series.waivers = {{.kind = WaiverKind::level, .metric = Metric::lcp, .value = 2600}};
  CHECK(series.add_builds({2600}) == "f");
  CHECK(series.list_open_sizes().empty());
  series.waivers.clear();
  CHECK(series.test_branches({2610}) == "h");
}

// Whether a series is listed as drifting or has regressed, after flat builds and then builds that grow by 1% each.
bool is_listed(Metric metric, double level, double stddev, int flat_count, int creeping_count, std::mt19937& random) {
  MetricSeries series;
  std::normal_distribution<double> noise(0, stddev);
  for (int build = -flat_count; build < creeping_count; ++build) {
    Measurement measurement{.runs = std::vector<CleanRun>(5)};
    for (CleanRun& run : measurement.runs)
      run.metrics[metric] = level * (1 + 0.01 * std::max(build, 0)) + noise(random);
    series.add_build(measurement);
  }
  const MetricSummary summary = series.summarize();
  return summary.drift || !summary.open_regressions.empty();
}

TEST_CASE("drift lists a creep of 1% a build before +20%, and hardly any flat series") {
  const auto [metric, level, stddev] = GENERATE(table<Metric, double, double>(
      {{Metric::lcp, 2400, 70}, {Metric::fcp, 1400, 40}, {Metric::tbt, 180, 15}, {Metric::cls, 0.04, 0.003}}));
  std::mt19937 random(1);
  const int trial_count = 20 * static_cast<int>(get_seed_count(10));
  int listed_flat_count = 0;
  int missed_count = 0;
  for (int trial = 0; trial < trial_count; ++trial) {
    listed_flat_count += is_listed(metric, level, stddev, 50, 0, random) ? 1 : 0;
    missed_count += is_listed(metric, level, stddev, trial % 2 * 20, 20, random) ? 0 : 1;
  }
  CAPTURE(get_name(metric));
  CHECK(listed_flat_count <= 1 + trial_count / 100);
  CHECK(missed_count <= (stddev < 0.05 * level ? 0 : 1 + trial_count / 10));
}

}  // namespace
}  // namespace tidemark
