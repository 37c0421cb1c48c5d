#include "evaluation/accept_files.h"

#include <algorithm>
#include <ranges>

#include "parsers/url.h"
#include "settings/accept_file.h"
#include "util/error.h"
#include "util/hash.h"

namespace tidemark {
namespace {

// Whether the build's base commit lacks the file, if git could tell.
std::optional<bool> check_base_lacks(const BuildInput& input, const std::string& name) {
  const auto& absent_files = input.metadata.absent_files_by_ancestor;
  const auto known = absent_files.find(input.build.base_sha);
  if (known == absent_files.end()) return std::nullopt;
  return std::ranges::contains(known->second, name);
}

// A checkout may convert line endings.
std::int64_t hash_content(std::string text) {
  std::erase(text, '\r');
  return Hash::compute(text);
}

// Returns what follows the literal start of `pattern` in the page's path. A rename leaves that as it is.
std::string_view get_path_remainder(std::string_view page, std::string_view pattern) {
  const auto literal =
      pattern.substr(get_path_offset(pattern), pattern.find('*', get_path_offset(pattern)) - get_path_offset(pattern));
  const auto path = page.substr(get_path_offset(page));
  return path.substr(std::min(literal.size(), path.size()));
}

}  // namespace

AcceptFiles::AcceptFiles(const BuildInput& input) : input_(input) {
  for (const auto& [name, text] : input.metadata.accept_files) add_file(name, text);
}

void AcceptFiles::add_file(const std::string& name, const std::string& text) {
  const Build& build = input_.build;
  const std::int64_t content_hash = hash_content(text);
  bool is_own = false;
  bool is_known = false;    // To the base commit.
  bool is_renamed = false;  // The base commit had it under another name.
  bool is_later = false;    // It arrived after the base commit.
  for (const AcceptFileArrival& arrival : input_.source.find_arrivals(name, content_hash)) {
    const bool is_of_own_commit = build.is_base() && arrival.commit_id == build.first_attempt_id;
    const bool is_in_base = arrival.key.position_time <= build.get_base_time() && !is_of_own_commit;
    is_own |= is_of_own_commit;
    (arrival.name == name ? is_known : is_renamed) |= is_in_base;
    is_later |= !is_in_base && !is_of_own_commit && build.is_base();
  }
  // By git a name can come back, as when a change is reverted and landed again.
  const bool is_new = check_base_lacks(input_, name).value_or(!is_known) && !is_later && (is_known || !is_renamed);
  AcceptFileArrival arrival{.key = {build.position_time, build.time}, .name = name, .content_hash = content_hash};
  if (!is_new && !is_own) {
    arrival.key.position_time = build.get_base_time();
    if (build.is_base() && !is_known && !is_later) arrivals_.push_back(std::move(arrival));
    return;
  }
  const std::string path = fmt::format("{}/{}", k_accept_directory, name);
  try {
    new_files_.push_back({.name = name, .content = parse_accept_file(text, path), .has_arrived = is_own});
  } catch (const Error& error) {
    bad_files_.push_back({path, ArtifactStatus::rejected, error.what()});
    return;
  }
  if (!build.is_base() || is_own) return;
  arrival.commit_id = build.first_attempt_id;
  arrival.reason = new_files_.back().content.reason;
  arrival.text = text;
  arrivals_.push_back(std::move(arrival));
}

std::vector<std::string> AcceptFiles::list_new_names() const {
  return {std::from_range, new_files_ | std::views::transform(&NewFile::name)};
}

void AcceptFiles::append_waivers(const AcceptFile& file, const Series& series, std::vector<Waiver>& waivers) const {
  const auto add = [&](Waiver waiver) {
    waiver.series = series.id;
    waivers.push_back(std::move(waiver));
  };
  std::map<Metric, double> steps;  // The entries of one file do not add up.
  for (const AcceptFile::Entry& entry : file.entries) {
    if (!matches_series(entry.pages, series)) continue;
    for (const Metric metric : entry.steps.list_keys()) {
      if (entry.steps[metric] > 0) steps[metric] = std::max(steps[metric], *entry.steps[metric]);
    }
    for (const Metric metric : entry.max_values.list_keys()) {
      if (const auto value = entry.max_values[metric])
        add({.kind = WaiverKind::max_value, .metric = metric, .value = *value});
    }
    for (const Metric metric : entry.lost) add({.kind = WaiverKind::lost_metric, .metric = metric});
    if (!entry.redirect.empty()) add({.kind = WaiverKind::redirect, .target = entry.redirect});
    if (entry.is_gone) add({.kind = WaiverKind::gone_series});
    if (entry.is_new) add({.kind = WaiverKind::new_series});
    if (entry.is_lighter) add({.kind = WaiverKind::empty_page});
    if (entry.is_failing) add({.kind = WaiverKind::failed_runs});
    if (const auto time = entry.regression.empty() ? std::nullopt : input_.source.find_commit_time(entry.regression))
      add({.kind = WaiverKind::regression, .commit_time = *time});
  }
  for (const auto& [metric, size] : steps) add({.kind = WaiverKind::step, .metric = metric, .size = size});
}

std::vector<Waiver> AcceptFiles::collect_waivers(const Series& series, ArrivalKey last_used) {
  std::vector<Waiver> waivers;
  for (const AcceptFileArrival& arrival : input_.source.list_arrivals_after(last_used)) {
    const bool is_own = input_.build.is_base() && arrival.commit_id == input_.build.first_attempt_id;
    if (arrival.commit_id == BuildId::none || (arrival.key.position_time > input_.build.get_base_time() && !is_own))
      continue;
    auto parsed = parsed_files_.find(arrival.content_hash);
    if (parsed == parsed_files_.end())
      parsed = parsed_files_.emplace(arrival.content_hash, parse_accept_file(arrival.text, arrival.name)).first;
    append_waivers(parsed->second, series, waivers);
  }
  for (const NewFile& file : new_files_) {
    if (!file.has_arrived) append_waivers(file.content, series, waivers);
  }
  return waivers;
}

SeriesId AcceptFiles::find_renamed_series(const Series& series, std::span<const SeriesId> candidates) const {
  for (const NewFile& file : new_files_) {
    for (const AcceptFile::Entry& entry : file.content.entries) {
      if (!entry.renamed_from || !matches_series(entry.pages, series)) continue;
      const auto found = std::ranges::find_if(candidates, [&](SeriesId id) {
        const Series& old = input_.source.get_series(id);
        return id != series.id && old.lab == series.lab && matches_series(*entry.renamed_from, old) &&
               get_path_remainder(old.page, entry.renamed_from->page) ==
                   get_path_remainder(series.page, entry.pages.page);
      });
      if (found != candidates.end()) return *found;
    }
  }
  return SeriesId::none;
}

}  // namespace tidemark
