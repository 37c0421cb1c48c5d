#include "storage/blobs.h"

#include <array>
#include <bit>
#include <cereal/types/array.hpp>
#include <cereal/types/chrono.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/utility.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>
#include <cstdint>
#include <utility>
#include <vector>

#include "evaluation/build_evaluation.h"
#include "model/cause.h"
#include "storage/blob_archives.h"

CEREAL_SPECIALIZE_FOR_ALL_ARCHIVES(tidemark::Metric, cereal::specialization::non_member_load_save);

namespace tidemark {

static_assert(std::endian::native == std::endian::little, "blobs are little-endian");

// NOLINTBEGIN(misc-use-internal-linkage): cereal looks for these in the namespace of their types.

// A measure's number means nothing to another process, so its name is stored.
void save(auto& archive, const Metric& record) {
  archive(static_cast<std::uint8_t>(std::min(record, Metric::first_measure)));
  if (record >= Metric::first_measure) archive(std::string(get_name(record)));
}

void load(auto& archive, Metric& record) {
  std::uint8_t number = 0;
  archive(number);
  record = Metric{number};
  if (record < Metric::first_measure) return;
  std::string name;
  archive(name);
  record = find_by_name<Metric>(name).value();
}

template <class Archive, class T>
void serialize(Archive& archive, PerMetric<T>& record) {
  bool has_others = !record.others.empty();
  archive(record.core, has_others);
  if (has_others) archive(record.others);
}

// Runs

void serialize(auto& archive, InternedDetails::Cost& record) { archive(record.name, record.amount); }

void serialize_details(auto& archive, auto& record, int version) {
  archive(record.bytes_by_type, record.requests_by_type, record.request_bytes, record.script_cpu_ms, record.lcp_element,
          record.tool_version, record.browser_version, record.benchmark_index);
  if (version >= 2) archive(record.work, record.blocked_urls);
}

constexpr int k_details_version = 2;

void serialize(auto& archive, InternedDetails& record) {
  serialize_details(archive, record, k_details_version);
  archive(record.server_wait_ms);
}
void serialize(auto& archive, CleanRun& record) {
  archive(record.metrics, record.work, record.benchmark_index, record.number);
}
// The layout has no padding, and none of its bytes depends on the process.
template <class T>
void serialize_plain_list(auto& archive, std::vector<T>& list) {
  auto count = static_cast<std::uint32_t>(list.size());
  archive(count);
  if constexpr (std::is_same_v<std::remove_cvref_t<decltype(archive)>, storage::BlobReader>) {
    if (count > archive.rest.size()) throw storage::create_corruption_error();
    list.resize(count);
  }
  archive(cereal::binary_data(list.data(), count * sizeof(T)));
}

void serialize(auto& archive, PageWeight& record) {
  serialize_plain_list(archive, record.first_party_files);
  archive(record.third_party_bytes);
}

void serialize(auto& archive, Measurement& record) {
  archive(record.runs, record.failed_run_count, record.timeout_count, record.first_failure_reason, record.redirect,
          record.leaves_site, record.tools, record.last_run_time, record.weight, record.control_runs,
          record.control_tools);
}

// Verdicts

void serialize(auto& archive, Cause& record) {
  archive(record.kind, record.name, record.old_name, record.old_value, record.new_value, record.weight);
}
void serialize(auto& archive, SideEffect& record) { archive(record.metric, record.size_bound); }
void serialize(auto& archive, CheckDiagnostics& record) {
  archive(record.reason_code, record.summary, record.size, record.size_bound, record.exceeded_budget, record.causes,
          record.redirect, record.allowed, record.culprit_shas, record.side_effects);
}
void serialize(auto& archive, BadFile& record) { archive(record.path, record.status, record.reason); }

namespace errors {
void serialize(auto& archive, UnreadFile& record) { archive(record.file, record.build); }
void serialize(auto& archive, Missing& record) { archive(record.series, record.build); }
void serialize(auto& archive, OlderThanSnapshot& record) { archive(record.is_base_commit); }
void serialize(auto& archive, NotMeasured& record) { archive(record.pages); }
template <class Archive, class Plain>
  requires std::is_empty_v<Plain>
void serialize(Archive& /*unused*/, Plain& /*unused*/) {}
}  // namespace errors

void serialize(auto& archive, SeriesVerdict& record) {
  archive(record.series, record.build, record.status, record.is_new, record.is_suspect, record.is_newly_broken,
          record.control_use, record.last_attempt_id, record.is_pooled, record.has_values, record.listed_by,
          record.has_runs);
}

void serialize(auto& archive, Verdict& record) {
  archive(record.status, record.commit, record.attempt_group_id, record.attempt_count, record.series, record.errors,
          record.parent, record.pages, record.accept_files);
}

void serialize(auto& archive, JobMetadata& record) {
  archive(record.ancestors, record.pages, record.accept_files, record.absent_files_by_ancestor, record.never_base);
}

// Histories

void serialize(auto& archive, Band& record) { archive(record.median, record.mad, record.half_width); }
void serialize(auto& archive, CulpritRange& record) {
  archive(record.first_build, record.last_good_build, record.size);
}
void serialize(auto& archive, Change& record) {
  archive(record.metric, record.direction, record.resolution, record.since, record.build_count, record.old_level,
          record.size, record.first_build, record.last_good_build, record.failed_build, record.end_build);
}
void serialize(auto& archive, Waiver& record) {
  archive(record.kind, record.series, record.metric, record.value, record.size, record.target, record.is_adopted,
          record.is_absolute, record.resets_creep, record.commit_time);
}

void serialize(auto& archive, FaultStreak& record) {
  archive(record.fault);
  if (record.fault != ReasonCode::none) archive(record.since, record.build_count);
}

void serialize(auto& archive, OpenRegression& record) {
  archive(record.change, record.kind, record.min_size, record.range_begin, record.range_end, record.reference_builds,
          record.contributors);
}

// Most of it is empty most of the time.
void serialize(auto& archive, MetricState& record) {
  archive(record.has_value, record.build_count);
  if (record.build_count == 0) return;
  bool has_steps = record.small_steps != nullptr;
  bool has_regressions = !record.regressions.empty();
  bool has_earlier_band = record.earlier_band.half_width != 0 || record.earlier_band.median != 0;
  archive(record.segment_start, record.window_start, record.last_level, record.pending_count, record.accepted.cost,
          record.accepted.benchmark_slowdown, record.accepted.segment_start, record.loss, has_steps, has_regressions,
          has_earlier_band);
  if (has_steps) {
    SmallSteps steps = record.small_steps ? *record.small_steps : SmallSteps();
    archive(steps.since, steps.reference_builds, steps.latest, steps.latest_position_time, steps.largest);
    if (!record.small_steps) record.small_steps = std::make_shared<SmallSteps>(std::move(steps));
  }
  if (has_regressions) archive(record.regressions);
  if (has_regressions) serialize_plain_list(archive, record.frozen_window);
  if (has_earlier_band) archive(record.earlier_band, record.segment_shift);
}

void serialize(auto& archive, MetricRecord& record) {
  archive(record.role, record.state);
  if (record.role != MetricRecord::Role::absent) archive(record.p75, record.machine_factor, record.own_shift);
}

void serialize(auto& archive, RunSet& record) {
  serialize_plain_list(archive, record.attempt_sizes);
  serialize_plain_list(archive, record.times);
  serialize_plain_list(archive, record.costs);
}

void serialize(auto& archive, ArrivalKey& record) { archive(record.position_time, record.time); }

void serialize(auto& archive, HistoryEntry& record) {
  archive(record.first_build_id, record.build_id, record.commit_id, record.is_scheduled, record.time, record.arrival,
          record.measured, record.base_time, record.runs, record.control_runs, record.job_run_count, record.tools,
          record.benchmark_slowdown, record.weight, record.status, record.is_suspect, record.is_broken,
          record.renamed_from, record.accepted_waivers, record.resolved, record.state.has_values, record.state.redirect,
          record.state.fault, record.state.pending_waivers, record.metrics);
  serialize_plain_list(archive, record.run_counts);
}

void serialize(auto& archive, ExpectedSeries& record) {
  archive(record.id, record.since, record.last_arrival, record.absence_count, record.usual_gap, record.missing_since,
          record.has_values);
}

void serialize(auto& archive, BaseState& record) {
  archive(record.expected.series, record.commit_id, record.position_time, record.last_run_time);
}

// NOLINTEND(misc-use-internal-linkage)

namespace storage {
namespace {

template <class Write>
Blob write_blob(const Write& write) {
  BlobWriter archive;
  write(archive);
  archive.bytes.resize(archive.used);
  return {std::move(archive.bytes)};
}

template <class Read>
void read_blob(const Blob& blob, const Read& read) {
  try {
    BlobReader archive(blob.bytes);
    read(archive);
  } catch (const std::exception&) {
    throw create_corruption_error();
  }
}

}  // namespace

template <class T>
Blob serialize_blob(const T& value) {
  return write_blob([&](auto& archive) { archive(value); });
}

template <class T>
T deserialize_blob(const Blob& blob) {
  T value;
  read_blob(blob, [&](auto& archive) { archive(value); });
  return value;
}

template Blob serialize_blob(const InternedDetails&);
template Blob serialize_blob(const Measurement&);
template Blob serialize_blob(const CheckDiagnostics&);
template Blob serialize_blob(const Verdict&);
template Blob serialize_blob(const JobMetadata&);
template Blob serialize_blob(const std::vector<HistoryEntry>&);
template Blob serialize_blob(const HistoryEntry&);
template Blob serialize_blob(const BaseState&);
template InternedDetails deserialize_blob(const Blob&);
template Measurement deserialize_blob(const Blob&);
template CheckDiagnostics deserialize_blob(const Blob&);
template Verdict deserialize_blob(const Blob&);
template JobMetadata deserialize_blob(const Blob&);
template std::vector<HistoryEntry> deserialize_blob(const Blob&);
template HistoryEntry deserialize_blob(const Blob&);
template BaseState deserialize_blob(const Blob&);

StoredDetails serialize_run_details(const InternedDetails& details) {
  return {k_details_version,
          write_blob([&](auto& archive) { serialize_details(archive, details, k_details_version); })};
}

InternedDetails deserialize_run_details(const StoredDetails& stored) {
  if (stored.version < 1 || stored.version > k_details_version) throw create_corruption_error();
  InternedDetails details;
  read_blob(stored.blob, [&](auto& archive) { serialize_details(archive, details, stored.version); });
  return details;
}

}  // namespace storage

}  // namespace tidemark
