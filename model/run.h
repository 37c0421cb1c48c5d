#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/details.h"
#include "model/metric.h"
#include "util/time.h"

namespace tidemark {

enum class Tool : std::uint8_t { lighthouse, webpagetest };
constexpr auto get_names(Tool /*unused*/) { return std::to_array<std::string_view>({"lighthouse", "webpagetest"}); }

enum class Outcome : std::uint8_t { duplicate, failed, timeout, bad_sha, off_profile, control, clean };
constexpr auto get_names(Outcome /*unused*/) {
  return std::to_array<std::string_view>(
      {"duplicate", "failed", "timeout", "bad_sha", "off_profile", "control", "clean"});
}

enum class FormFactor : std::uint8_t { unknown, phone, desktop };
constexpr auto get_names(FormFactor /*unused*/) {
  return std::to_array<std::string_view>({"unknown", "phone", "desktop"});
}

constexpr std::string_view k_real_moto_g4 = "real-moto-g4";

// The conditions of a run, from its report. A value that the report does not record is unset.
struct Lab {
  Tool tool = Tool::lighthouse;
  FormFactor form_factor = FormFactor::unknown;
  std::string device;
  std::string method;  // simulate, devtools or provided for Lighthouse; shaped for WebPageTest.
  std::optional<double> latency_ms;
  std::optional<double> down_kbps;
  std::optional<double> up_kbps;
  std::optional<double> cpu_factor;
  std::string conditions;  // Other conditions that separate series: "cached", or a browser and a location.
};

// One load of one page. URLs are already cleaned, and no text is copied from error messages.
struct Run {
  std::int64_t identity = 0;  // Equal for every copy of the run, whatever file it is in.
  std::string url;
  std::string stripped_components;  // See extract_stripped_components().
  std::string loaded_url;           // The only field that may contain a secret. It is never stored.
  std::string step;                 // The name of a flow or script step.
  std::string redirect;             // Where the load ended, if that is not `url`.
  std::int64_t rewrite_hash = 0;    // Of the pages.rewrite rules that a job has already applied; 0 for none.
  std::optional<Time> time;
  Lab lab;
  Outcome outcome = Outcome::clean;  // Or failed, or timeout; the other outcomes depend on the settings.
  std::string reason;
  MetricBits faulty_metrics = 0;  // Set if invalid values of these metrics are the only reason for its failure.
  Metrics metrics;
  NamedMetrics other_metrics;
  Details details;

  // Keeps the first reason, except that a failure replaces a timeout.
  void mark_invalid(Outcome new_outcome, std::string new_reason) {
    faulty_metrics = 0;
    if (new_outcome >= outcome) return;
    outcome = new_outcome;
    reason = std::move(new_reason);
  }

  [[nodiscard]] bool is_otherwise_clean() const { return outcome == Outcome::clean || faulty_metrics != 0; }

  void mark_metrics_invalid(MetricBits faulty, std::string new_reason) {
    const MetricBits all = is_otherwise_clean() ? faulty_metrics | faulty : 0;
    mark_invalid(Outcome::failed, std::move(new_reason));
    faulty_metrics = all;
  }
};

}  // namespace tidemark
