#pragma once

#include <optional>
#include <string_view>

#include "model/run.h"
#include "parsers/json.h"
#include "parsers/lighthouse/audits.h"

namespace tidemark {

// Accumulates one Lighthouse result (versions 3 to 13) from its fields, in any order.
class LighthouseResult {
 public:
  static LighthouseResult read(json::Value& object);

  // Leaves the value untouched if the field is not Lighthouse's.
  void read_field(json::Key key, json::Value& value);

  [[nodiscard]] bool is_result() const;

  // Returns std::nullopt if the result measured no page load, as for a snapshot. Throws ArtifactError if it is invalid.
  // `step` is its name in a user flow.
  std::optional<Run> create_run(std::string_view step = {});

 private:
  struct Settings {
    std::string_view form_factor, old_form_factor, method, user_agent;
    std::optional<bool> emulation_disabled, keeps_cache;
    std::string blocked_urls;
    std::optional<double> width, height;
    std::optional<double> rtt_ms, throughput_kbps, request_latency_ms, download_kbps, upload_kbps, cpu_factor;
  };

  void read_categories(json::Value& value);
  void read_settings(json::Value& value);
  static void read_screen(json::Value& value, Settings& settings);
  static void read_throttling(json::Value& value, Settings& settings);
  void read_warning(std::string_view text);
  void read_message_key(std::string_view key);
  [[nodiscard]] FormFactor get_form_factor() const;
  [[nodiscard]] std::string get_phone_name() const;
  [[nodiscard]] Lab create_lab() const;
  void mark_failures(Run& run) const;

  std::string_view version_, fetch_time_, gather_mode_, error_code_;
  std::string_view requested_url_, final_url_, displayed_url_;
  std::string_view browser_agent_, network_agent_;
  std::optional<double> benchmark_index_, score_;
  NamedMetrics other_scores_;
  bool may_have_warnings_ = true;
  std::optional<Settings> settings_;
  std::optional<LighthouseAudits> audits_;
  bool asked_for_performance_ = false;
  bool is_version_2_ = false;
  bool has_error_ = false;
  bool timed_out_ = false;
  bool warned_of_status_ = false;
};

}  // namespace tidemark
