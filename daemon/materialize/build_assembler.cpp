#include "materialize/build_assembler.h"

#include <algorithm>

#include "labeling/discriminators.h"
#include "labeling/profile.h"
#include "model/commit.h"
#include "parsers/url.h"
#include "settings/series_rules.h"
#include "storage/job_metadata.h"
#include "storage/measurements.h"
#include "util/hash.h"
#include "util/text.h"

namespace tidemark {
namespace {

constexpr std::size_t k_max_cache_size = 50'000;

bool has_id(const AssignedRun* assigned) { return !assigned->source->label.id.empty(); }

std::string describe_clock_error(const storage::StoredRun& run) {
  if (validate_timestamp(run.stated_time, run.arrived)) return {};
  if (run.stated_time == Time()) return "it has no time, so it is ordered by its arrival";
  return fmt::format("its time, {}, is from a wrong clock, so it is ordered by its arrival",
                     format_time(run.stated_time));
}

}  // namespace

BuildAssembler::BuildAssembler(storage::Database& db, const AssignmentSettings& settings,
                               std::span<const Decision> decisions)
    : db_(db), settings_(settings), decisions_(decisions), namer_(settings.rewrites) {}

const PageNamer& BuildAssembler::get_namer(const storage::StoredRun& run) {
  if (run.rewrite_hash == 0) return namer_;
  const auto known = partial_namers_.find(run.rewrite_hash);
  if (known != partial_namers_.end()) return known->second;
  return partial_namers_.emplace(run.rewrite_hash, namer_.skip_applied_rules(run.rewrite_hash)).first->second;
}

const BuildAssembler::ResolvedSeries& BuildAssembler::resolve_series(const AssignedRun& assigned) {
  const std::string& project = assigned.source->label.project;
  const std::string& runner = assigned.source->manifest.runner;
  const storage::StoredRun& stored = assigned.stored;
  if (resolved_series_.size() > k_max_cache_size) resolved_series_.clear();
  const auto [entry, is_new] = resolved_series_.try_emplace(Hash::compute(
      project, runner, stored.url, stored.stripped_components, stored.step, stored.rewrite_hash, stored.lab));
  ResolvedSeries& resolved = entry->second;
  if (is_new) {
    const std::string canonical_page = get_namer(stored).get_page_name(stored.url, stored.step);
    resolved.canonical_page = storage::CanonicalPageKey{Hash::compute(project, canonical_page)};
    const auto discriminators = stored.stripped_components.empty()
                                    ? ""
                                    : select_discriminators(stored.stripped_components,
                                                            storage::load_discriminators(db_, resolved.canonical_page));
    resolved.page = discriminators.empty() ? canonical_page
                                           : get_namer(stored).get_page_name(stored.url, stored.step, discriminators);
    resolved.lab = storage::load_lab(db_, stored.lab);
    const std::string lab = format_lab_name(resolved.lab, runner, settings_.profiles);
    resolved.canonical_series = Hash::compute(resolved.canonical_page, lab);
    const Series series{.project = project, .page = resolved.page, .lab = lab, .form_factor = resolved.lab.form_factor};
    resolved.series = storage::add_series(db_, series, resolved.canonical_page);
    const IgnoredMetrics ignored = get_ignored_metrics(series, settings_.ignores);
    for (const Metric metric : k_core_metrics) resolved.ignored |= ignored.has(metric) ? get_metric_bit(metric) : 0;
  }
  return resolved;
}

// Sorts `runs` with the duplicates last, and returns the others.
std::vector<TimedRun> BuildAssembler::sort_runs(std::vector<AssignedRun*>& runs) {
  // They are nearly sorted, which is the worst case of std::sort.
  std::ranges::stable_sort(
      runs, {}, [](const AssignedRun* assigned) { return std::pair(assigned->is_duplicate(), assigned->order); });
  std::vector<TimedRun> timed;
  for (const AssignedRun* assigned : runs) {
    if (assigned->is_duplicate()) break;
    timed.push_back(
        {assigned->order, Hash::compute(assigned->source->upload.directory, assigned->source->upload.is_control,
                                        resolve_series(*assigned).canonical_series)});
  }
  return timed;
}

std::vector<PlannedBuild> BuildAssembler::assemble(std::vector<AssignedRun*> runs) {
  if (runs.empty()) return {};
  const auto timed = sort_runs(runs);
  const auto boundaries = find_build_boundaries(timed, settings_.build_gap, has_id(runs.front()));

  std::vector<std::vector<AssignedRun*>> builds(std::max<std::size_t>(boundaries.size(), 1));
  for (AssignedRun* assigned : runs) {
    const auto begun =
        std::ranges::upper_bound(boundaries, assigned->order, {}, [&](auto i) { return timed[i].order; });
    builds[std::max<std::ptrdiff_t>(begun - boundaries.begin() - 1, 0)].push_back(assigned);
  }
  std::vector<PlannedBuild> all;
  std::span rest(timed);
  for (const auto& build_runs : builds) {
    PlannedBuild& planned = all.emplace_back(create_planned_build(build_runs));
    add_runs_to_build(planned, build_runs);
    Build& build = planned.build;
    const auto own = rest.first(build.run_count - build.duplicate_count);
    rest = rest.subspan(own.size());
    build.is_one_run_group = !own.empty() && continues_run_group(build.start, build.start.time, own,
                                                                 settings_.build_gap, has_id(runs.front()));
    plan_runs(planned, build_runs);
  }
  return all;
}

bool BuildAssembler::can_append(const Build& build, std::vector<AssignedRun*> runs) {
  return build.is_one_run_group &&
         std::ranges::all_of(runs, [&](auto* assigned) { return assigned->order > build.start; }) &&
         continues_run_group(build.start, build.measured, sort_runs(runs), settings_.build_gap, has_id(runs.front()));
}

std::set<SeriesId> BuildAssembler::list_series_of_pages(std::span<AssignedRun* const> runs) {
  std::set<SeriesId> all;
  for (const AssignedRun* assigned : runs) {
    if (assigned->is_duplicate()) continue;
    const ResolvedSeries& resolved = resolve_series(*assigned);
    if (!all.insert(resolved.series).second) continue;
    std::ranges::copy(storage::list_series_of_page(db_, resolved.canonical_page), std::inserter(all, all.end()));
  }
  return all;
}

PlannedBuild BuildAssembler::append_to_build(const Build& build, const std::vector<AssignedRun*>& runs,
                                             std::vector<AssignedRun*> existing_runs) {
  PlannedBuild planned{build, storage::load_build_metadata(db_, build), true};
  add_runs_to_build(planned, runs);
  existing_runs.append_range(runs);
  sort_runs(existing_runs);
  // plan_runs() counts them again.
  for (const AssignedRun* assigned : existing_runs) {
    const storage::RunAssignment& old = assigned->stored.assignment;
    if (old.build == build.id && old.outcome == Outcome::clean) --planned.build.clean_run_count;
  }
  plan_runs(planned, existing_runs);
  return planned;
}

std::string BuildAssembler::find_bad_sha_reason(const Label& label) const {
  if (!label.sha) return {};
  if (!has_commit(label)) {
    return fmt::format("its commit is given as \"{}\", which is no SHA; check the CI variable",
                       truncate_utf8(*label.sha, 70));
  }
  const bool is_listed =
      std::ranges::any_of(settings_.bad_shas, [&](auto& bad) { return is_same_commit(bad, *label.sha); });
  return is_listed ? "its commit is in bad_shas" : "";
}

// Request URLs repeat their page's path, so they need the same rewrite rules.
void BuildAssembler::rewrite_names(const AssignedRun& assigned, InternedDetails& details) {
  if (rewritten_names_.size() > k_max_cache_size) rewritten_names_.clear();
  const std::string& url = assigned.stored.url;
  details = convert_names<NameId>(details, [&](NameId name) {
    const auto [entry, is_new] = rewritten_names_.try_emplace(
        Hash::compute(std::string_view(url).substr(0, get_path_offset(url)), assigned.stored.rewrite_hash, name));
    if (is_new && name != NameId::none)
      entry->second = storage::RunWriter(db_).intern(
          get_namer(assigned.stored).rewrite_resource_name(url, storage::load_name(db_, name)));
    return entry->second;
  });
}

std::vector<const Decision*> BuildAssembler::find_exclusions(const PlannedBuild& planned,
                                                             const std::vector<AssignedRun*>& runs) {
  const auto contains_run = [&](RunNumber run) {
    if (planned.is_append_only) return storage::find_build_of_run(db_, run) == planned.build.id;
    return std::ranges::any_of(runs, [&](const AssignedRun* assigned) { return assigned->stored.number == run; });
  };
  std::vector<const Decision*> exclusions;
  for (const Decision& decision : decisions_) {
    if (decision.kind != DecisionKind::exclude) continue;
    if (matches_commit(decision, planned.build) || (decision.run != 0 && contains_run(decision.run)))
      exclusions.push_back(&decision);
  }
  return exclusions;
}

void BuildAssembler::plan_runs(PlannedBuild& planned, const std::vector<AssignedRun*>& runs) {
  if (namer_.has_rules())
    planned.rewrite_names = [this](const AssignedRun& run, InternedDetails& details) { rewrite_names(run, details); };
  const auto exclusions = find_exclusions(planned, runs);
  const std::string bad_sha = find_bad_sha_reason(runs.front()->source->label);
  for (AssignedRun* assigned : runs) {
    assigned->assignment.build = planned.build.id;
    classify(*assigned, bad_sha, exclusions, planned);
    if (assigned->assignment.outcome == Outcome::clean) ++planned.build.clean_run_count;
  }
}

void BuildAssembler::classify(AssignedRun& assigned, const std::string& bad_sha,
                              const std::vector<const Decision*>& exclusions, PlannedBuild& planned) {
  const storage::StoredRun& stored = assigned.stored;
  const ResolvedSeries& resolved = resolve_series(assigned);
  std::string excluded = bad_sha;
  for (const Decision* decision : exclusions) {
    const bool covers_page = decision->page.empty() || matches_page_name(decision->page, resolved.page);
    if (covers_page && excluded.empty()) excluded = "excluded: " + decision->reason;
  }
  const auto mismatch = find_profile_mismatch(resolved.lab, stored.benchmark_index, settings_.profiles);
  const bool is_excused = stored.faulty_metrics != 0 && (stored.faulty_metrics & ~resolved.ignored) == 0;
  for (const Metric metric : k_core_metrics) {
    if ((stored.faulty_metrics & get_metric_bit(metric)) != 0) assigned.stored.metrics[metric].reset();
  }
  if (!settings_.other_metrics.empty())
    storage::load_other_metrics(db_, stored.number, settings_.other_metrics, assigned.stored.metrics);

  const bool is_control = assigned.source->upload.is_control;
  const auto [outcome, reason] = [&]() -> std::pair<Outcome, std::string> {
    if (assigned.is_duplicate()) return {Outcome::duplicate, assigned.duplicate_reason};
    if (stored.outcome != Outcome::clean && !is_excused) return {stored.outcome, stored.reason};
    if (!excluded.empty()) return {Outcome::bad_sha, excluded};
    if (mismatch) return {Outcome::off_profile, *mismatch};
    if (is_control) return {Outcome::control, ""};
    return {Outcome::clean, describe_clock_error(stored)};
  }();
  assigned.assignment = {.build = assigned.assignment.build,
                         .series = resolved.series,
                         .time = assigned.order.time,
                         .outcome = outcome,
                         .reason = reason};
  assigned.redirect = get_namer(stored).normalize_redirect(stored.url, stored.redirect);
  if (outcome == Outcome::control) planned.control_runs[resolved.series].push_back(&assigned);
  if (assigned.is_duplicate() || mismatch || is_control) return;
  assigned.leaves_site = leaves_site(resolved.page, assigned.redirect);
  planned.variants[resolved.canonical_page].insert(stored.stripped_components);
  auto& counted = planned.counted[resolved.series];
  if (excluded.empty()) counted.push_back(&assigned);
}

}  // namespace tidemark
