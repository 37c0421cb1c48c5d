#include "parsers/job_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>
#include <ranges>
#include <utility>

#include "parsers/containers.h"
#include "parsers/json.h"
#include "parsers/manifest.h"

namespace tidemark {
namespace {

// Increment it only for a change that an older reader would misread. Readers ignore unknown fields.
constexpr int k_job_file_version = 1;

struct JobDocument {
  double version = 0;
  std::string manifest;  // The text of a build.json.
  std::vector<Run> runs, control_runs;
  std::vector<BadFile> bad_files;
};

template <class T, class Plain>
concept MaybeConst = std::same_as<std::remove_const_t<T>, Plain>;

// Each overload names the fields of one type, for both reading and writing.
void visit_fields(MaybeConst<JobDocument> auto& document, const auto& visit) {
  visit("version", document.version);
  visit("build.json", document.manifest);
  visit("runs", document.runs);
  visit("control_runs", document.control_runs);
  visit("bad_files", document.bad_files);
}

void visit_fields(MaybeConst<BadFile> auto& file, const auto& visit) {
  visit("path", file.path);
  visit("status", file.status);
  visit("reason", file.reason);
}

void visit_fields(MaybeConst<Run> auto& run, const auto& visit) {
  visit("identity", run.identity);
  visit("url", run.url);
  visit("stripped_components", run.stripped_components);
  visit("step", run.step);
  visit("redirect", run.redirect);
  visit("rewrite_hash", run.rewrite_hash);
  visit("time", run.time);
  visit("lab", run.lab);
  visit("outcome", run.outcome);
  visit("reason", run.reason);
  visit("faulty_metrics", run.faulty_metrics);
  visit("metrics", run.metrics);
  visit("other_metrics", run.other_metrics);
  visit("details", run.details);
}

void visit_fields(MaybeConst<Metrics> auto& metrics, const auto& visit) {
  for (const Metric metric : k_core_metrics) visit(get_name(metric), metrics[metric]);
}

void visit_fields(MaybeConst<NamedMetrics::value_type> auto& metric, const auto& visit) {
  visit("name", metric.first);
  visit("value", metric.second);
}

void visit_fields(MaybeConst<Lab> auto& lab, const auto& visit) {
  visit("tool", lab.tool);
  visit("form_factor", lab.form_factor);
  visit("device", lab.device);
  visit("method", lab.method);
  visit("latency_ms", lab.latency_ms);
  visit("down_kbps", lab.down_kbps);
  visit("up_kbps", lab.up_kbps);
  visit("cpu_factor", lab.cpu_factor);
  visit("conditions", lab.conditions);
}

void visit_fields(MaybeConst<Details> auto& details, const auto& visit) {
  visit("bytes_by_type", details.bytes_by_type);
  visit("requests_by_type", details.requests_by_type);
  visit("request_bytes", details.request_bytes);
  visit("script_cpu_ms", details.script_cpu_ms);
  visit("lcp_element", details.lcp_element);
  visit("tool_version", details.tool_version);
  visit("browser_version", details.browser_version);
  visit("benchmark_index", details.benchmark_index);
  visit("work", details.work);
  visit("blocked_urls", details.blocked_urls);
}

void visit_fields(MaybeConst<Details::Cost> auto& cost, const auto& visit) {
  visit("name", cost.name);
  visit("amount", cost.amount);
}

template <class T>
concept Optional = requires(T value) { value.has_value(); };

template <class T>
nlohmann::ordered_json encode(const T& value) {
  nlohmann::ordered_json encoded;
  if constexpr (std::same_as<T, std::int64_t>) {
    encoded = std::to_string(value);  // Many JSON readers round a 64-bit integer.
  } else if constexpr (std::same_as<T, std::string> || std::is_arithmetic_v<T>) {
    encoded = value;
  } else if constexpr (std::same_as<T, Time>) {
    encoded = value.time_since_epoch().count();
  } else if constexpr (NamedEnum<T>) {
    encoded = get_name(value);
  } else if constexpr (Optional<T>) {
    if (value) encoded = encode(*value);
  } else if constexpr (std::ranges::range<T>) {
    for (const auto& item : value) encoded.push_back(encode(item));
  } else {
    visit_fields(value, [&](std::string_view key, const auto& field) {
      if (auto member = encode(field); !member.is_null()) encoded[key] = std::move(member);
    });
  }
  return encoded;
}

void require_valid(bool condition, std::string_view subject) {
  if (!condition) throw ArtifactError::create_rejected(fmt::format("the job file has an invalid {}", subject));
}

double decode_number(const json::Value& encoded, double min_value, double max_value) {
  const double number = json::get_number(encoded).value_or(NAN);
  require_valid(number >= min_value && number <= max_value, "number");
  return number;
}

template <class T>
void decode(json::Value& encoded, T& value);

template <class T>
void decode_items(json::Value& encoded, T& items) {
  require_valid(json::is_array(encoded), "list");
  std::size_t index = 0;
  json::for_each_item(encoded, [&](json::Value& item) {
    if constexpr (requires { items.emplace_back(); }) items.emplace_back();
    require_valid(index < items.size(), "list");
    decode(item, items[index++]);
  });
}

template <class T>
void decode(json::Value& encoded, T& value) {
  if constexpr (std::same_as<T, std::int64_t>) {
    const std::string_view text = json::get_text(encoded);
    require_valid(std::from_chars(text.begin(), text.end(), value).ec == std::errc(), "hash");
  } else if constexpr (std::same_as<T, std::string>) {
    value = json::get_text(encoded);
  } else if constexpr (std::is_arithmetic_v<T>) {
    // A failed run keeps its implausible metrics, which are doubles.
    constexpr auto k_max_value = static_cast<double>(std::numeric_limits<T>::max());
    value = static_cast<T>(decode_number(encoded, std::same_as<T, double> ? -k_max_value : 0, k_max_value));
  } else if constexpr (std::same_as<T, Time>) {
    constexpr double k_max_ms = 1e15;
    value = Time(Duration(static_cast<Duration::rep>(decode_number(encoded, -k_max_ms, k_max_ms))));
  } else if constexpr (NamedEnum<T>) {
    const auto found = find_by_name<T>(json::get_text(encoded));
    require_valid(found.has_value(), "name");
    value = *found;
  } else if constexpr (Optional<T>) {
    decode(encoded, value.emplace());
  } else if constexpr (std::ranges::range<T>) {
    decode_items(encoded, value);
  } else {
    require_valid(json::is_object(encoded), "object");
    json::for_each_field(encoded, [&](json::Key key, json::Value& member) {
      visit_fields(value, [&](std::string_view name, auto& field) {
        if (key == name) decode(member, field);
      });
    });
  }
}

// Enforces what the report parsers guarantee.
void validate_job_run(Run& run) {
  require_valid(run.outcome == Outcome::clean || run.outcome == Outcome::failed || run.outcome == Outcome::timeout,
                "outcome");
  require_valid(run.identity != 0, "identity");
  for (const Metric metric : k_core_metrics) {
    const bool is_used = run.is_otherwise_clean() && (run.faulty_metrics & get_metric_bit(metric)) == 0;
    require_valid(!is_used || is_plausible(run.metrics[metric].value_or(0)), get_name(metric));
  }
  for (const auto& value : {run.lab.latency_ms, run.lab.down_kbps, run.lab.up_kbps, run.lab.cpu_factor})
    require_valid(is_plausible(value.value_or(0)), "lab");
  require_valid(
      run.details.request_bytes.size() <= k_max_request_count && run.details.script_cpu_ms.size() <= k_max_script_count,
      "list of requests");
  // An unknown metric is from a later version.
  std::erase_if(run.other_metrics, [](const auto& metric) {
    return !is_plausible(metric.second) ||
           (!metric.first.starts_with(k_measure_prefix) && !std::ranges::contains(get_names(Metric{}), metric.first));
  });
}

}  // namespace

std::optional<std::string_view> get_job_file_stem(std::string_view name) {
  for (const std::string_view extension : {k_job_file_extension, std::string_view(".tidemark.json")}) {
    if (name.ends_with(extension)) return name.substr(0, name.size() - extension.size());
  }
  return std::nullopt;
}

std::string serialize_job_file(const JobFile& job_file) {
  const JobDocument document{.version = k_job_file_version,
                             .manifest = job_file.manifest.transform(serialize_manifest).value_or(""),
                             .runs = job_file.runs,
                             .control_runs = job_file.control_runs,
                             .bad_files = job_file.bad_files};
  return compress_gzip(encode(document).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

JobFile parse_job_file(std::string_view text, std::size_t max_label_bytes) {
  JobDocument document;
  json::read_document(text, [&](json::Value& root) { decode(root, document); });
  if (document.version > k_job_file_version)
    throw ArtifactError::create_rejected("a later version of tidemark wrote this job file; upgrade");
  require_valid(document.version == k_job_file_version, "version");
  require_valid(std::ranges::all_of(document.bad_files, is_bad, &BadFile::status), "status");
  std::ranges::for_each(document.runs, validate_job_run);
  std::ranges::for_each(document.control_runs, validate_job_run);
  JobFile job_file{.runs = std::move(document.runs),
                   .control_runs = std::move(document.control_runs),
                   .bad_files = std::move(document.bad_files)};
  if (!document.manifest.empty()) {
    document.manifest.reserve(document.manifest.size() + json::k_padding);
    job_file.manifest = parse_manifest(document.manifest, max_label_bytes);
  }
  return job_file;
}

}  // namespace tidemark
