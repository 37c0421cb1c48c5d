#include "materialize/build_writer.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "diagnosis/typical_details.h"
#include "evaluation/summary_statistics.h"
#include "materialize/ancestry_resolver.h"
#include "materialize/bad_files.h"
#include "materialize/page_weight_calculator.h"
#include "materialize/sort_keys.h"
#include "storage/job_metadata.h"
#include "storage/measurements.h"
#include "util/hash.h"

namespace tidemark {
namespace {

std::string find_most_common_redirect(const std::vector<const AssignedRun*>& clean) {
  std::map<std::string_view, std::size_t> counts;
  std::size_t redirected = 0;
  for (const AssignedRun* run : clean) {
    if (run->redirect.empty()) continue;
    ++counts[run->redirect];
    ++redirected;
  }
  if (redirected == 0 || 2 * redirected < clean.size()) return {};
  return std::string(std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })->first);
}

CleanRun create_clean_run(const AssignedRun& run, const InternedDetails& details) {
  return {.metrics = run.stored.metrics,
          .work = details.work,
          .benchmark_index = details.benchmark_index,
          .number = run.stored.number};
}

std::int64_t hash_tools(const InternedDetails& details) {
  return Hash::compute(details.tool_version, details.browser_version);
}

void add_control_runs(std::span<const AssignedRun* const> runs, Measurement& measurement) {
  measurement.control_tools = measurement.tools;
  for (const AssignedRun* run : runs) {
    const InternedDetails details = storage::deserialize_run_details(run->stored.details);
    measurement.control_runs.push_back(create_clean_run(*run, details));
    if (hash_tools(details) != measurement.tools) measurement.control_tools = hash_tools(details);
  }
}

std::pair<Measurement, InternedDetails> create_measurement(const PlannedBuild& planned,
                                                           const std::vector<const AssignedRun*>& runs) {
  Measurement measurement;
  std::vector<const AssignedRun*> clean;
  std::vector<InternedDetails> details;
  for (const AssignedRun* run : runs) {
    const Outcome outcome = run->assignment.outcome;
    measurement.last_run_time = std::max(measurement.last_run_time, run->order.time);
    if (outcome == Outcome::clean) {
      clean.push_back(run);
      InternedDetails& own = details.emplace_back(storage::deserialize_run_details(run->stored.details));
      if (planned.rewrite_names) planned.rewrite_names(*run, own);
      measurement.runs.push_back(create_clean_run(*run, own));
    } else {
      ++(outcome == Outcome::timeout ? measurement.timeout_count : measurement.failed_run_count);
      if (measurement.first_failure_reason.empty()) measurement.first_failure_reason = run->assignment.reason;
    }
  }
  measurement.redirect = find_most_common_redirect(clean);
  measurement.leaves_site =
      std::ranges::any_of(clean, [&](auto* run) { return run->leaves_site && run->redirect == measurement.redirect; });
  InternedDetails typical = compute_typical_details(details);
  typical.server_wait_ms =
      static_cast<float>(summarize_metric(Metric::ttfb, measurement.runs).value_or(SummaryStatistics()).median);
  measurement.tools = hash_tools(typical);
  return {measurement, typical};
}

// Returns the series whose measurements changed.
std::set<SeriesId> write_measurements(storage::Database& db, const PlannedBuild& planned,
                                      PageWeightCalculator& weight_calculator) {
  const BuildId build = planned.build.id;
  storage::SeriesFilter covered;
  if (planned.is_append_only) {
    covered.emplace();
    for (const auto& [series, runs] : planned.counted) covered->insert(series);
  }
  auto old_digests = storage::load_measurement_digests(db, build, covered);
  std::set<SeriesId> changed;
  for (const auto& [series, runs] : planned.counted) {
    Hash hash;
    const auto found = planned.control_runs.find(series);
    const auto controls = found == planned.control_runs.end() ? std::span<const AssignedRun* const>() : found->second;
    for (const AssignedRun* run : runs) hash.add(run->stored.number);
    for (const AssignedRun* run : controls) hash.add(run->stored.number);
    const std::int64_t digest = runs.empty() ? storage::k_excluded_digest : hash.value();
    if (const auto old = old_digests.extract(series); old && old.mapped() == digest) continue;

    auto [measurement, details] = create_measurement(planned, runs);
    measurement.weight = weight_calculator.compute_weight(details);
    add_control_runs(controls, measurement);
    storage::save_measurement(db, build, {series, std::move(measurement)}, digest, details);
    changed.insert(series);
  }
  for (const auto& [series, digest] : old_digests) {
    storage::delete_measurement(db, build, series);
    changed.insert(series);
  }
  return changed;
}

}  // namespace

void replace_builds(storage::Database& db, const std::vector<Build>& old_builds, std::vector<PlannedBuild>& planned,
                    DirtySet& dirty) {
  std::map<BuildId, PlannedBuild*> plans;
  for (PlannedBuild& plan : planned) plans[plan.build.id] = &plan;
  AncestryResolver resolver(db);
  std::set<std::int64_t> owner_keys;
  const auto register_build = [&](const Build& build) {
    resolver.add(build);
    owner_keys.insert(compute_owner_key(build));
  };

  std::map<BuildId, const Build*> replaced;
  for (const Build& build : old_builds) {
    register_build(build);
    replaced[build.id] = &build;
    if (plans.contains(build.id)) continue;
    storage::delete_build(db, build.id);
    dirty.mark(build);
  }
  for (const auto& [id, plan] : plans) {
    register_build(plan->build);
    assign_sort_key(plan->build, plan->build);
    storage::save_build(db, plan->build);
    if (plan->build.metadata_hash != 0) storage::save_build_metadata(db, id, plan->metadata);
  }
  resolver.resolve_ancestry([&](const Build& old_build, const Build& new_build) {
    if (const auto plan = plans.find(new_build.id); plan != plans.end()) {
      plan->second->build = new_build;
    } else {
      dirty.mark(old_build);
      dirty.mark(new_build);
    }
  });

  PageWeightCalculator weight_calculator(db);
  for (const auto& [id, plan] : plans) {
    auto changed = write_measurements(db, *plan, weight_calculator);
    const Build* old_build = replaced[id];  // Null for a new build.
    const Build& build = plan->build;
    if (old_build != nullptr && *old_build == build && changed.empty()) continue;
    // The reasons of later builds quote its name.
    const bool has_stayed = old_build != nullptr && HistoryId::create(*old_build) == HistoryId::create(build) &&
                            old_build->first_attempt_id == build.first_attempt_id && old_build->sha == build.sha &&
                            old_build->name == build.name &&
                            (old_build->position == build.position || !build.is_base());
    if (has_stayed) {
      dirty.mark_series(*old_build, {});
      dirty.mark_series(build, std::move(changed));
    } else {
      if (old_build != nullptr) dirty.mark(*old_build);
      dirty.mark(build);
    }
  }
  dirty.bad_file_owner_keys.merge(owner_keys);
}

}  // namespace tidemark
