#include "commands/compare.h"

#include <algorithm>

#include "diagnosis/causes.h"
#include "evaluation/summary_statistics.h"
#include "materialize/history_loader.h"
#include "messages/names.h"
#include "storage/runs.h"
#include "storage/verdicts.h"

namespace tidemark {
namespace {

ProjectBuilds require_builds(storage::Database& db, const BuildQuery& query) {
  auto builds = select_deciding_builds(find_matching_builds(db, query));
  if (builds.empty()) throw Error("there is no build {}; the builds view lists them", query.text);
  return builds;
}

void require_runs(const BuildDiff& diff, const Build& build, std::shared_ptr<const SeriesRuns> PageDiff::* side) {
  if (std::ranges::any_of(diff.pages, [&](const PageDiff& page) { return !(page.*side)->runs.empty(); })) return;
  throw Error("{} has no clean run{} to compare", get_build_title(build),
              build.is_from_snapshot ? " in this baseline copy" : "");
}

}  // namespace

bool PageDiff::has_difference() const {
  return std::ranges::any_of(metrics, [](const MetricDiff& row) { return row.difference != Difference::noise; });
}

BuildComparator::BuildComparator(storage::Database& db, const GateSettings& settings) : db_(db), settings_(settings) {}

const std::string& BuildComparator::get_name_text(NameId name) {
  constexpr std::size_t k_max_names = 50'000;
  if (names_.size() > k_max_names) names_.clear();
  const auto [entry, is_new] = names_.try_emplace(name);
  if (is_new) entry->second = storage::load_name(db_, name);
  return entry->second;
}

// Pools the last attempt group of `attempts`.
BuildComparator::Pages BuildComparator::load_pages(const std::vector<Build>& attempts) {
  auto& [latest, pages] = latest_pages_[HistoryId::create(attempts.back()).get_base_history()];
  if (std::exchange(latest, attempts.back().id) == attempts.back().id) return pages;
  pages.clear();
  const auto get_group_id = [&](const Build& attempt) {
    return storage::find_attempt_verdict(db_, attempt.id).value_or(Verdict()).attempt_group_id;
  };
  for (const Build& attempt : attempts) {
    if (attempt.id != attempts.back().id && get_group_id(attempt) != get_group_id(attempts.back())) continue;
    for (const SeriesMeasurement& series_measurement : storage::load_measurements(db_, attempt.id).items) {
      const Series series = storage::load_series(db_, series_measurement.series);
      const auto& runs = series_measurement.measurement.runs;
      auto& measured = pages[{series.page, series.lab}];
      if (!measured) measured = std::make_shared<SeriesRuns>(SeriesRuns{series});
      if (runs.empty()) continue;
      measured->runs.append_range(runs);
      measured->details =
          convert_names<std::string>(*storage::load_typical_details(db_, attempt.id, series_measurement.series),
                                     [&](NameId name) { return get_name_text(name); });
    }
  }
  return pages;
}

const std::vector<HistoryEntry>& BuildComparator::get_entries(storage::SeriesHistoryId id) {
  constexpr std::size_t k_max_series_count = 500;
  if (entries_.size() > k_max_series_count) entries_.clear();
  const auto [entry, is_new] = entries_.try_emplace(id);
  if (is_new) entry->second = load_lookback({db_, db_}, id, SortKey::end(), Lookback(id.history, settings_));
  return entry->second;
}

void BuildComparator::compare_page(PageDiff& page, const HistoryId& history) {
  const SeriesRuns& before = *page.before;
  const SeriesRuns& after = *page.after;
  for (const Metric metric : settings_.all_metrics) {
    MetricDiff row{metric};
    if (const auto summary = summarize_metric(metric, before.runs)) row.before = summary->p75;
    if (const auto summary = summarize_metric(metric, after.runs)) row.after = summary->p75;
    if (row.before && row.after) {
      row.difference = Difference::noise;
      if (exceeds_threshold(metric, *row.before, *row.after, settings_)) {
        const auto ancestors =
            select_ancestors(get_entries({page.series.id, history.kind}), Lookback(history.kind, settings_));
        row.difference = classify_difference(before.runs, after.runs, metric, ancestors, settings_);
      }
    }
    if (row.before || row.after) page.metrics.push_back(row);
  }
  if (before.details && after.details) page.causes = find_causes(*after.details, {&*before.details, 1});
}

BuildDiff BuildComparator::compare(const std::vector<Build>& before, const std::vector<Build>& after) {
  static const auto k_empty = std::make_shared<SeriesRuns>();
  BuildDiff diff{before.empty() ? Build() : before.back(), after.back()};
  Pages earlier = before.empty() ? Pages() : load_pages(before);
  Pages later = load_pages(after);
  for (const auto& entry : earlier) later.try_emplace(entry.first);
  for (const auto& [name, new_runs] : later) {
    const auto& old_runs = earlier[name];
    diff.pages.push_back(
        {(new_runs ? new_runs : old_runs)->series, old_runs ? old_runs : k_empty, new_runs ? new_runs : k_empty});
    compare_page(diff.pages.back(), HistoryId::create(diff.after).get_base_history());
  }
  std::ranges::stable_partition(diff.pages, &PageDiff::has_difference);
  return diff;
}

std::vector<Build> BuildComparator::find_base_attempts(const Build& build) {
  if (!build.base_sha.empty())
    return select_deciding_builds(find_matching_builds(db_, {build.base_sha, "", build.project}))[build.project];
  const auto before = storage::find_base_build_before(db_, build);
  return before ? load_attempts(db_, *before) : std::vector<Build>();
}

std::vector<BuildDiff> compare(const Materializer& materializer, const std::optional<BuildQuery>& before,
                               const BuildQuery& after) {
  storage::Database& db = materializer.get_db();
  std::vector<BuildDiff> all;
  db.read([&] {
    BuildComparator comparator(db, materializer.get_settings().gate);
    const ProjectBuilds earlier = before ? require_builds(db, *before) : ProjectBuilds();
    const ProjectBuilds later = require_builds(db, after);
    for (const auto& [project, attempts] : later) {
      const auto partner = earlier.size() == 1 && later.size() == 1 ? earlier.begin() : earlier.find(project);
      if (before && partner == earlier.end()) continue;
      const auto base = before ? partner->second : comparator.find_base_attempts(attempts.back());
      if (base.empty())
        throw Error("{} has no base build before it; name two builds", get_build_title(attempts.back()));
      all.push_back(comparator.compare(base, attempts));
      require_runs(all.back(), base.back(), &PageDiff::before);
      require_runs(all.back(), attempts.back(), &PageDiff::after);
    }
  });
  if (all.empty()) throw Error("{} and {} have no project in common; name a build of each", before->text, after.text);
  return all;
}

}  // namespace tidemark
