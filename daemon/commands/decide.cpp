#include "commands/decide.h"

#include <algorithm>

#include "model/commit.h"
#include "parsers/url.h"
#include "storage/meta.h"
#include "storage/runs.h"
#include "util/text.h"

namespace tidemark {
namespace {

// A page that matches nothing is a typo, and its decision would have no effect.
std::string validate_page(storage::Database& db, const std::string& typed) {
  if (typed.empty()) return {};
  const auto pages = storage::list_pages(db);
  for (const std::string& spelling : {std::string(trim(typed)), clean_url(typed)}) {
    if (std::ranges::any_of(pages, [&](auto& page) { return matches_page_name(spelling, page); })) return spelling;
  }
  if (pages.empty()) return clean_url(typed);
  throw Error("there is no page '{}'; the nearest is '{}'", typed, find_nearest(truncate_utf8(typed, 200), pages));
}

std::vector<Build> find_target_builds(storage::Database& db, const DecisionRequest& request) {
  if (request.before) return {};
  auto builds = find_matching_builds(db, request.build);
  // A bad commit is bad on every branch, and may be named before it arrives.
  const bool may_be_absent =
      (request.kind == DecisionKind::exclude || request.undo) && is_sha(trim(request.build.text));
  if (!builds.empty() || may_be_absent) return builds;
  throw Error("there is no build {}; the builds view lists them", request.build.text);
}

Decision create_decision(const Materializer& materializer, const DecisionRequest& request,
                         const std::vector<Build>& builds) {
  Decision decision{.kind = request.kind,
                    .project = request.build.project,
                    .branch = normalize_branch(request.build.branch),
                    .page = validate_page(materializer.get_db(), request.page),
                    .metric = request.metric,

                    .reason = request.reason,
                    .user = request.user,
                    .time = materializer.now()};
  // Future changes cannot be accepted.
  if (request.before) decision.before = std::min(*request.before, decision.time);
  if (is_sha(trim(request.build.text))) decision.sha = to_lower_case(trim(request.build.text));
  for (const Build& build : builds) {
    decision.build = build.name;
    if (decision.sha.empty()) decision.run = static_cast<RunNumber>(build.id);
    if (decision.run == 0 && build.sha->size() > decision.sha.size()) decision.sha = *build.sha;
    if (request.kind == DecisionKind::accept && !request.undo) {
      decision.project = build.project;
      decision.branch = build.branch;
    }
  }
  return decision;
}

// An undo removes every decision about its target, unless it names a page, metric, branch or project.
bool is_undone_by(storage::Database& db, const Decision& old, const Decision& requested,
                  const DecisionResult& outcome) {
  const auto matches_filter = [](const std::string& name, const std::string& actual) {
    return name.empty() || name == actual;
  };
  if (old.kind != requested.kind || !matches_filter(requested.project, old.project) ||
      !matches_filter(requested.branch, old.branch))
    return false;
  if (!requested.page.empty() && !matches_page_name(requested.page, old.page) &&
      !matches_page_name(old.page, requested.page))
    return false;
  if (requested.metric && requested.metric != old.metric) return false;
  // A future date was clamped to the time of the decision.
  if (requested.before || old.before) return requested.before && old.before == std::min(*requested.before, old.time);
  return std::ranges::any_of(outcome.builds,
                             [&](const Build& build) {
                               return old.run != 0 ? storage::find_build_of_run(db, old.run) == build.id
                                                   : is_same_commit(old.sha, build.sha.value_or(""));
                             }) ||
         is_same_commit(old.sha, requested.sha);
}

void mark_affected(storage::Database& db, const Decision& decision, DirtySet& dirty) {
  if (decision.before) dirty.mark_all(db);
  for (const auto& waived : storage::load_waived_builds(db, decision.id)) {
    const auto build = storage::find_build(db, waived.build);
    if (build) dirty.mark(*build);
    if (build && build->is_base()) continue;
    if (const auto first = storage::find_first_position_on_branch(db, waived.project, waived.branch, waived.measured)) {
      dirty.mark_from({waived.project, History::branch, waived.branch}, *first);
    }
  }
  if (decision.kind != DecisionKind::exclude) return;
  if (decision.run != 0) storage::mark_build_stale(db, storage::find_build_of_run(db, decision.run));
  if (decision.sha.empty()) return;
  for (const Build& build : storage::load_builds_by_sha_prefix(db, decision.sha))
    storage::mark_build_stale(db, build.id);
}

void add_decision_and_waivers(storage::Database& db, const Decision& requested, const std::vector<Build>& builds,
                              DecisionResult& outcome, DirtySet& dirty) {
  Decision decision = requested;
  decision.id = storage::add_decision(db, decision);
  ++outcome.decision_count;
  if (decision.kind == DecisionKind::accept && !builds.empty()) {
    std::optional<Build> attempt;
    GateResult result = load_gate_result(db, builds);
    // A later commit may have confirmed the step that this one made.
    result.checks.append_range(storage::load_later_opening_checks(db, builds.back()));
    for (const AcceptedItem& accepted : list_acceptable_items(result, decision)) {
      outcome.accepted.push_back(accepted);
      if (!attempt || attempt->id != accepted.build) attempt = storage::find_build(db, accepted.build);
      storage::add_waiver(db, decision.id, *attempt, accepted.waiver);
    }
  }
  mark_affected(db, decision, dirty);
}

void undo_decisions(storage::Database& db, const Decision& decision, DecisionResult& outcome, DirtySet& dirty) {
  for (const Decision& old : storage::load_decisions(db)) {
    if (!is_undone_by(db, old, decision, outcome)) continue;
    mark_affected(db, old, dirty);
    storage::delete_decision(db, old);
    ++outcome.decision_count;
  }
  if (outcome.decision_count == 0)
    throw Error("there is no such {} to undo; see the decisions view", get_name(decision.kind));
}

void collect_effects(storage::Database& db, const DecisionRequest& request, DecisionResult& outcome) {
  for (const Build& build : outcome.builds) {
    for (const auto& group : storage::load_invalid_run_groups(db, build.id)) {
      if (group.outcome == Outcome::bad_sha) outcome.excluded_run_count += group.run_count;
    }
  }
  if (request.kind == DecisionKind::accept && !request.undo && !outcome.builds.empty())
    outcome.result = load_combined_gate_result(db, select_deciding_builds(outcome.builds));
}

}  // namespace

DecisionResult apply_decision_request(Materializer& materializer, const DecisionRequest& request) {
  storage::Database& db = materializer.get_db();
  DecisionResult outcome;
  const auto work = [&] {
    materializer.materialize();
    outcome.builds = find_target_builds(db, request);
    const bool names_copied_build = std::ranges::any_of(outcome.builds, &Build::is_from_snapshot);
    if (names_copied_build || (request.before && storage::k_is_snapshot.get(db))) {
      throw Error("{} is a baseline copy; make this decision on its source, and export it again", db.get_path());
    }
    DirtySet dirty;
    if (request.undo) {
      undo_decisions(db, create_decision(materializer, request, outcome.builds), outcome, dirty);
    } else if (request.kind == DecisionKind::exclude || request.before) {
      add_decision_and_waivers(db, create_decision(materializer, request, outcome.builds), outcome.builds, outcome,
                               dirty);
    } else {
      // An accept covers the builds whose verdict `gate` shows.
      for (const auto& [project, builds] : select_deciding_builds(std::exchange(outcome.builds, {}))) {
        add_decision_and_waivers(db, create_decision(materializer, request, builds), builds, outcome, dirty);
        outcome.builds.append_range(builds);
      }
    }
    materializer.materialize(dirty);
    collect_effects(db, request, outcome);
  };
  materializer.write(work, storage::Durability::synced);
  return outcome;
}

}  // namespace tidemark
