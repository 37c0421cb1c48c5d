#include "parsers/lighthouse/result.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "parsers/run.h"
#include "parsers/url.h"
#include "util/text.h"

namespace tidemark {
namespace {

using json::Value;

std::string parse_browser_version(std::string_view agent) {
  const auto at = agent.find("Chrome/");
  if (at == std::string_view::npos) return {};
  agent.remove_prefix(at + std::string_view("Chrome/").size());
  return "Chrome " + std::string(truncate_utf8(agent.substr(0, agent.find_first_of(". ")), 8));
}

// The message beside the code is translated and quotes URLs, so only the code is kept.
std::string describe_error(std::string_view code) {
  const bool is_code = !code.empty() && code.size() < 64 &&
                       std::ranges::all_of(code, [](char c) { return is_upper(c) || is_digit(c) || c == '_'; });
  std::string text = "Lighthouse reported " + std::string(is_code ? code : "a runtime error");
  if (code == "ERRORED_DOCUMENT_REQUEST") text += " (an HTTP error page)";
  if (code == "NO_FCP") text += " (nothing was painted)";
  return text;
}

}  // namespace

LighthouseResult LighthouseResult::read(Value& object) {
  LighthouseResult result;
  json::for_each_field(object, [&](json::Key key, Value& value) { result.read_field(key, value); });
  return result;
}

void LighthouseResult::read_field(json::Key key, Value& value) {
  if (key == "lighthouseVersion") {
    version_ = trim(json::get_text(value));
  } else if (key == "requestedUrl") {
    requested_url_ = json::get_text(value);
  } else if (key == "finalUrl" || key == "mainDocumentUrl") {
    final_url_ = json::get_text(value);
  } else if (key == "finalDisplayedUrl") {
    displayed_url_ = json::get_text(value);
  } else if (key == "fetchTime") {
    fetch_time_ = json::get_text(value);
  } else if (key == "gatherMode") {
    gather_mode_ = trim(json::get_text(value));
  } else if (key == "userAgent") {
    browser_agent_ = json::get_text(value);
  } else if (key == "reportCategories") {
    is_version_2_ = true;
  } else if (key == "runtimeError") {
    json::for_each_field(value, [&](json::Key name, Value& field) {
      if (name == "code") error_code_ = trim(json::get_text(field));
      has_error_ = error_code_ != "NO_ERROR";
    });
  } else if (key == "runWarnings") {
    may_have_warnings_ = false;
    json::for_each_item(value, [&](Value& warning) { read_warning(json::get_text(warning)); });
  } else if (key == "environment") {
    json::for_each_field(value, [&](json::Key name, Value& field) {
      if (name == "benchmarkIndex") benchmark_index_ = json::get_number(field);
      if (name == "networkUserAgent") network_agent_ = json::get_text(field);
    });
  } else if (key == "audits") {
    if (json::is_object(value)) audits_ = read_lighthouse_audits(value);
  } else if (key == "configSettings") {
    if (json::is_object(value)) read_settings(value);
  } else if (key == "categories") {
    read_categories(value);
  } else if (key == "i18n" && may_have_warnings_) {
    json::visit_field(value, "icuMessagePaths", [&](Value& paths) {
      json::for_each_field(paths, [&](json::Key message, Value& /*unused*/) { read_message_key(message.get_text()); });
    });
  }
}

void LighthouseResult::read_categories(Value& value) {
  json::for_each_field(value, [&](json::Key id, Value& category) {
    const bool is_performance = id == "performance";
    asked_for_performance_ |= is_performance;
    if (!is_performance && id != "accessibility" && id != "best-practices" && id != "seo") return;
    json::visit_field(category, "score", [&](Value& field) {
      const auto share = json::get_number(field);
      if (!share) return;
      const double score = std::round(*share * 1e6) / 1e4;
      if (is_performance) score_ = score;
      if (!is_performance) other_scores_.emplace_back(id == "best-practices" ? "best_practices" : id.get_text(), score);
    });
  });
}

void LighthouseResult::read_settings(Value& value) {
  Settings& settings = settings_.emplace();
  json::for_each_field(value, [&](json::Key key, Value& field) {
    if (key == "formFactor") settings.form_factor = trim(json::get_text(field));
    if (key == "emulatedFormFactor") settings.old_form_factor = trim(json::get_text(field));
    if (key == "disableDeviceEmulation") settings.emulation_disabled = json::get_flag(field);
    if (key == "throttlingMethod") settings.method = trim(json::get_text(field));
    if (key == "emulatedUserAgent") settings.user_agent = json::get_text(field);
    if (key == "disableStorageReset") settings.keeps_cache = json::get_flag(field);
    if (key == "blockedUrlPatterns") {
      json::for_each_item(field, [&](Value& pattern) {
        settings.blocked_urls.append(" ").append(truncate_utf8(json::get_text(pattern), 200));
      });
    }
    if (key == "screenEmulation") read_screen(field, settings);
    if (key == "throttling") read_throttling(field, settings);
  });
}

void LighthouseResult::read_screen(Value& value, Settings& settings) {
  bool disabled = false;
  json::for_each_field(value, [&](json::Key key, Value& value_field) {
    if (key == "width") settings.width = json::get_number(value_field);
    if (key == "height") settings.height = json::get_number(value_field);
    if (key == "disabled") disabled = json::get_flag(value_field).value_or(false);
  });
  if (disabled) settings.width.reset();
}

void LighthouseResult::read_throttling(Value& value, Settings& settings) {
  json::for_each_field(value, [&](json::Key key, Value& value_field) {
    if (key == "rttMs") settings.rtt_ms = json::get_number(value_field);
    if (key == "throughputKbps") settings.throughput_kbps = json::get_number(value_field);
    if (key == "requestLatencyMs") settings.request_latency_ms = json::get_number(value_field);
    if (key == "downloadThroughputKbps") settings.download_kbps = json::get_number(value_field);
    if (key == "uploadThroughputKbps") settings.upload_kbps = json::get_number(value_field);
    if (key == "cpuSlowdownMultiplier") settings.cpu_factor = json::get_number(value_field);
  });
}

// Message keys are the same in every language. The English text serves for files that lack them.
void LighthouseResult::read_message_key(std::string_view key) {
  timed_out_ |= key.ends_with("| warningTimeout");
  warned_of_status_ |= key.ends_with("| warningStatusCode");
}

void LighthouseResult::read_warning(std::string_view text) {
  may_have_warnings_ = true;
  timed_out_ |= text.contains("loaded too slowly");
  warned_of_status_ |= text.contains("(Status code:");
}

bool LighthouseResult::is_result() const { return !version_.empty() && audits_ && (settings_ || is_version_2_); }

FormFactor LighthouseResult::get_form_factor() const {
  const auto named = settings_->form_factor.empty() ? settings_->old_form_factor : settings_->form_factor;
  if (settings_->form_factor.empty() && settings_->emulation_disabled.value_or(false)) return FormFactor::desktop;
  if (named == "mobile") return FormFactor::phone;
  if (named == "desktop") return FormFactor::desktop;
  if (settings_->width) return classify_screen(*settings_->width);
  return named.empty() && settings_->emulation_disabled ? FormFactor::phone : FormFactor::unknown;
}

// The screen comes first, because teams change the user agent, and a failed run may not record it.
std::string LighthouseResult::get_phone_name() const {
  if (settings_->width && settings_->height) {
    const std::pair screen(*settings_->width, *settings_->height);
    if (screen == std::pair(360.0, 640.0)) return "moto-g4";
    if (screen == std::pair(412.0, 823.0)) return "moto-g-power";
    return fmt::format("phone-{:g}x{:g}", screen.first, screen.second);
  }
  for (const auto agent : {settings_->user_agent, network_agent_}) {
    if (agent.contains("moto g power")) return "moto-g-power";
    if (agent.contains("Moto G (4)")) return "moto-g4";
    if (agent.contains("Nexus 5")) return "nexus-5x";
  }
  const double major = parse_number(version_.substr(0, version_.find('.'))).value_or(0);
  if (major >= 10) return "moto-g-power";
  return major >= 6 ? "moto-g4" : "nexus-5x";
}

Lab LighthouseResult::create_lab() const {
  Lab lab;
  lab.form_factor = get_form_factor();
  lab.device = lab.form_factor == FormFactor::phone ? get_phone_name() : get_name(lab.form_factor);
  // The report lists the parameters of every throttling method, but only those of `method` were applied.
  if (settings_->method == "simulate") {
    lab.latency_ms = settings_->rtt_ms;
    lab.down_kbps = settings_->throughput_kbps;
  } else if (settings_->method == "devtools") {
    lab.latency_ms = settings_->request_latency_ms;
    lab.down_kbps = settings_->download_kbps;
    lab.up_kbps = settings_->upload_kbps;
  } else {
    lab.method = settings_->method == "provided" ? "provided" : "unrecorded";
    return lab;
  }
  lab.method = settings_->method;
  lab.cpu_factor = settings_->cpu_factor;
  return lab;
}

void LighthouseResult::mark_failures(Run& run) const {
  if (has_error_) run.mark_invalid(Outcome::failed, describe_error(error_code_));
  const std::string_view document = final_url_.substr(0, final_url_.find('#'));
  for (const auto& page : audits_->error_pages) {
    if (page.url == document) run.mark_invalid(Outcome::failed, fmt::format("the page answered HTTP {}", page.status));
  }
  if (warned_of_status_) run.mark_invalid(Outcome::failed, "the page answered with an HTTP error");
  if (final_url_.starts_with("chrome-error:")) run.mark_invalid(Outcome::failed, "the browser showed its error page");
  std::vector<std::string> errored;
  for (const Metric metric : k_core_metrics) {
    if ((audits_->errored & get_metric_bit(metric)) != 0) errored.emplace_back(get_name(metric));
  }
  if (!errored.empty())
    run.mark_metrics_invalid(audits_->errored, "Lighthouse could not compute " + format_list(errored, errored.size()));
  if (timed_out_) run.mark_invalid(Outcome::timeout, "the page did not finish loading in time");
}

std::optional<Run> LighthouseResult::create_run(std::string_view step) {
  if (!settings_)
    throw ArtifactError::create_rejected("it is a Lighthouse 2 report; tidemark reads Lighthouse 3 and later");
  if (gather_mode_ == "snapshot" || !(asked_for_performance_ || audits_->has_metric_audit)) return std::nullopt;
  const bool is_timespan = gather_mode_ == "timespan";

  Run run;
  for (const auto url : {requested_url_, final_url_, displayed_url_}) set_page(run, url);
  if (run.url.empty()) throw ArtifactError::create_rejected("the Lighthouse result has no requestedUrl");
  run.step = step.empty() && is_timespan ? "timespan" : clean_step_name(step);
  if (!is_timespan)
    run.redirect =
        find_redirect(run.url, displayed_url_.empty() ? final_url_ : displayed_url_, !displayed_url_.empty());
  run.time = parse_time(fetch_time_);
  run.lab = create_lab();
  // A flow keeps the cache between its steps by itself, and their names already tell them apart.
  if (settings_->keeps_cache.value_or(false) && run.step.empty()) run.lab.conditions = "cached";
  if (browser_agent_.contains(" Edg/")) run.lab.conditions += run.lab.conditions.empty() ? "in Edge" : " in Edge";
  if (is_timespan) {
    for (const Metric metric : {Metric::tbt, Metric::cls, Metric::inp}) run.metrics[metric] = audits_->metrics[metric];
  } else {
    run.metrics = audits_->metrics;
    run.metrics[Metric::score] = score_;
    run.other_metrics = std::move(other_scores_);
    if (audits_->third_party_bytes) run.other_metrics.emplace_back("third_party_bytes", *audits_->third_party_bytes);
  }
  run.other_metrics.append_range(audits_->measures | std::views::as_rvalue);
  run.details = audits_->resources.summarize(run.url);
  run.details.lcp_element = truncate_utf8(audits_->lcp_element, 200);
  run.details.blocked_urls = truncate_utf8(clean_step_name(settings_->blocked_urls), 300);
  run.details.tool_version = truncate_utf8(version_, 40);
  run.details.browser_version = parse_browser_version(browser_agent_);
  if (benchmark_index_ > 0 && benchmark_index_ < 1e9) {
    run.details.benchmark_index = static_cast<float>(*benchmark_index_);
  }
  mark_failures(run);
  // Not the step's name: a step that is also saved on its own is still one run.
  finish_run(run, is_timespan ? "timespan" : "navigation");
  // A page that hangs is too slow; that is not a lab failure.
  if (error_code_ == "PAGE_HUNG") {
    run.outcome = Outcome::timeout;
    run.reason = describe_error(error_code_);
    run.faulty_metrics = {};
  }
  return run;
}

}  // namespace tidemark
