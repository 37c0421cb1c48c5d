#include "parsers/webpagetest/result.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "parsers/run.h"
#include "parsers/url.h"
#include "util/text.h"

namespace tidemark {
namespace {

using json::Value;

// Runs that lack a step are failed for each such step, so steps times runs must stay small.
constexpr std::size_t k_max_loads = 100'000;

// People may leave the scheme out when they ask for a test.
void set_typed_page(Run& run, std::string_view url) {
  url = trim(url);
  set_page(run, (url.empty() || url.contains("://") ? "" : "http://") + std::string(url));
}

// "... <b>Emulated Motorola G (gen 4)</b> ..." gives "moto-g4".
std::string parse_emulated_device(std::string_view from) {
  const auto at = from.find("Emulated ");
  if (at == std::string_view::npos) return "phone";
  from.remove_prefix(at + std::string_view("Emulated ").size());
  std::string name;
  for (const auto word : split(truncate_utf8(from.substr(0, std::min(from.find('<'), from.find(" - "))), 40), " ()")) {
    name += (name.empty() ? "" : "-") + to_lower_case(word);
  }
  if (name == "motorola-g-gen-4" || name == "moto-g-4") return "moto-g4";
  return name == "motorola-g-power" ? "moto-g-power" : name;
}

void apply_result_code(double code, Run& run) {
  if (code == 0 || code == 99999) return;
  if (code == 99996 || code == 99997 || code == 99998) {
    run.mark_invalid(Outcome::timeout, fmt::format("the page did not finish loading in time (result {})", code));
  } else if (code == 404 || code == 405) {
    run.mark_invalid(Outcome::failed,
                     fmt::format("the page answered HTTP {}, or {}", code,
                                 code == 404 ? "the network failed" : "the browser showed a warning in its place"));
  } else if (code >= 400 && code < 600) {
    run.mark_invalid(Outcome::failed, fmt::format("the page answered HTTP {}", code));
  } else {
    run.mark_invalid(Outcome::failed, fmt::format("WebPageTest reported result {}", code));
  }
}

}  // namespace

void WebPageTestResult::read_field(json::Key key, Value& value) {
  if (key == "data") {
    json::for_each_field(value, [&](json::Key name, Value& field) { read_data_field(name, field); });
  } else if (key == "webPagetestVersion" || key == "version") {
    version_ = json::get_text(value);
  } else if (key == "response") {
    json::visit_field(value, "statusCode", [&](Value& /*unused*/) { is_xml_form_ = true; });
  } else {
    read_data_field(key, value);
  }
}

void WebPageTestResult::read_data_field(json::Key key, Value& value) {
  if (key == "id") id_ = json::get_text(value);
  if (key == "testUrl") test_url_ = json::get_text(value);
  if (key == "url") url_ = json::get_text(value);
  if (key == "location") location_ = json::get_text(value);
  if (key == "from") from_ = json::get_text(value);
  if (key == "statusCode") status_ = std::max(status_, json::get_number(value));
  if (key == "completed") completed_ = json::get_number(value);
  if (key == "latency") latency_ms_ = json::get_number(value);
  if (key == "bwDown") down_kbps_ = json::get_number(value);
  if (key == "bwUp") up_kbps_ = json::get_number(value);
  if (key == "screenWidth") screen_width_ = json::get_number(value);
  if (key == "mobile") emulated_ = json::get_flag(value);
  if (key == "statusText") has_status_text_ = true;
  if (key == "browser") json::visit_field(value, "name", [&](Value& name) { browser_ = json::get_text(name); });
  if (key == "lighthouse" && !has_view_) lighthouse_ = LighthouseResult::read(value);
  if (key == "runs") read_runs(value);
  if (key == "median") json::visit_field(value, "firstView", [&](Value& /*unused*/) { has_summary_ = true; });
}

void WebPageTestResult::read_runs(Value& runs) {
  const auto read_run = [&](std::string_view number, Value& run) {
    View& view = views_.emplace_back(View{std::string(number), {}});
    json::visit_field(run, "firstView", [&](Value& first) {
      has_view_ = true;
      view.loads = read_webpagetest_view(first);
    });
  };
  if (json::is_array(runs)) {
    json::for_each_item(runs, [&](Value& run) { read_run(std::to_string(views_.size() + 1), run); });
  } else {
    json::for_each_field(runs, [&](json::Key number, Value& run) { read_run(number.get_text(), run); });
  }
}

void WebPageTestResult::check_status() const {
  if (is_xml_form_) {
    throw ArtifactError::create_rejected(
        "it is WebPageTest's XML result turned into JSON; fetch jsonResult.php instead");
  }
  if (status_ >= 100 && status_ < 200) {
    throw ArtifactError::create_incomplete(
        fmt::format("the WebPageTest test is still {}; fetch it again when it has finished",
                    status_ == 101.0 ? "queued" : "running"));
  }
  if (status_ >= 400 && (has_status_text_ || !id_.empty())) {  // Other services have a statusCode too.
    throw ArtifactError::create_rejected(
        fmt::format("it is WebPageTest's error answer {}; check the test id and the API key", *status_));
  }
  if (!has_view_ && has_summary_ && !lighthouse_.is_result()) {
    throw ArtifactError::create_rejected("the WebPageTest result has a median but no runs; fetch it with its runs");
  }
}

// `location` is "<location>:<browser>". A failed view does not name its browser, but belongs to the same series.
std::string WebPageTestResult::format_conditions() const {
  const auto colon = location_.find(':');
  std::string_view browser = colon == std::string_view::npos ? browser_ : location_.substr(colon + 1);
  browser = browser.substr(0, browser.find('.'));  // Some servers add the connectivity.
  for (const View& view : views_) {
    if (browser.empty() && !view.loads.empty()) browser = view.loads.front().browser;
  }
  const auto location_name = trim(truncate_utf8(location_.substr(0, colon), 40));
  return std::string(trim((browser.empty() ? "" : fmt::format("in {}", trim(truncate_utf8(browser, 40)))) +
                          (location_name.empty() ? "" : fmt::format(" at {}", location_name))));
}

Lab WebPageTestResult::create_lab(const WebPageTestLoad& load) const {
  Lab lab{.tool = Tool::webpagetest,
          .form_factor = FormFactor::unknown,
          .method = "shaped",
          .latency_ms = latency_ms_,
          .down_kbps = down_kbps_,
          .up_kbps = up_kbps_,
          .cpu_factor = load.cpu_requested};
  // The applied factor is scaled anew for each test, so only its whole part can name a series.
  if (!lab.cpu_factor && load.cpu_applied) lab.cpu_factor = std::round(*load.cpu_applied);
  lab.conditions = format_conditions();
  const auto width = load.viewport_width ? load.viewport_width : screen_width_;
  if (width > 0) lab.form_factor = classify_screen(*width);

  const std::string location_name = to_lower_case(location_) + " " + to_lower_case(from_);
  const bool names_moto_g4 =
      location_name.contains("motog4") || location_name.contains("moto g4") || location_name.contains("moto g (gen 4)");
  if (emulated_.value_or(from_.contains("Emulated "))) {
    if (lab.form_factor == FormFactor::unknown) lab.form_factor = FormFactor::phone;
    lab.device = parse_emulated_device(from_);
  } else if (names_moto_g4) {
    lab.form_factor = FormFactor::phone;
    lab.device = k_real_moto_g4;
  } else if (lab.form_factor == FormFactor::phone && emulated_) {
    lab.device = "real-" + to_lower_case(truncate_utf8(location_.substr(0, location_.find(':')), 40));
    lab.cpu_factor = lab.cpu_factor.value_or(1);
  } else {
    if (lab.form_factor == FormFactor::unknown && emulated_) lab.form_factor = FormFactor::desktop;
    lab.device = get_name(lab.form_factor);
  }
  return lab;
}

std::vector<Run> WebPageTestResult::create_step_templates() const {
  std::size_t count = 1;
  for (const View& view : views_) count = std::max(count, view.loads.size());
  if (count * views_.size() > k_max_loads)
    throw ArtifactError::create_rejected("the test has over 100000 runs times steps");

  std::vector<Run> steps(count);
  const auto asked = test_url_.empty() ? url_ : test_url_;
  if (count == 1) set_typed_page(steps[0], asked);
  for (const bool good_only : {true, false}) {
    for (const View& view : views_) {
      for (std::size_t i = 0; i < view.loads.size(); ++i) {
        const WebPageTestLoad& load = view.loads[i];
        if (good_only && load.result.value_or(0) != 0) continue;
        set_typed_page(steps[i], load.url.empty() ? load.document_url : load.url);
        // The agent calls a step that has no name "Step_1".
        const bool is_named = count > 1 || (load.name != "Step_1" && load.name != "Step 1");
        if (steps[i].step.empty() && is_named) steps[i].step = clean_step_name(load.name);
      }
    }
  }
  for (std::size_t i = 0; i < count; ++i) {
    set_typed_page(steps[i], asked);
    if (steps[i].url.empty()) throw ArtifactError::create_rejected("the WebPageTest result has no testUrl");
    if (steps[i].step.empty() && count > 1) steps[i].step = fmt::format("Step {}", i + 1);
  }
  number_repeated_steps(steps);
  return steps;
}

WebPageTestLoad WebPageTestResult::merge_conditions() const {
  WebPageTestLoad typical;
  for (const View& view : views_) {
    for (const WebPageTestLoad& load : view.loads) {
      typical.cpu_requested = std::max(typical.cpu_requested, load.cpu_requested);
      typical.cpu_applied = std::max(typical.cpu_applied, load.cpu_applied);
      typical.viewport_width = std::max(typical.viewport_width, load.viewport_width);
      typical.date = std::max(typical.date, load.date);
    }
  }
  if (!typical.date) typical.date = completed_;
  return typical;
}

Run WebPageTestResult::create_run(WebPageTestLoad& load, Run run) const {
  run.redirect = find_redirect(run.url, load.document_url, false);
  if (load.date) run.time = convert_unix_time(*load.date);
  run.lab = create_lab(load);
  run.metrics = load.metrics;
  run.other_metrics = load.measures;
  if (!load.present) run.mark_invalid(Outcome::failed, "WebPageTest has no first view for this run");
  // The hosted export has no result code.
  apply_result_code(load.result.value_or(load.document_status >= 400 ? *load.document_status : 0), run);
  // The agent leaves TBT out when there was no long task.
  const bool has_vitals = run.metrics[Metric::lcp] || run.metrics[Metric::cls];
  if (run.outcome == Outcome::clean && has_vitals && !run.metrics[Metric::tbt]) run.metrics[Metric::tbt] = 0;

  run.details = load.resources.summarize(run.url);
  const std::string image = is_http_url(load.lcp_image) ? " " + get_resource_name(load.lcp_image, run.url) : "";
  run.details.lcp_element = trim(to_lower_case(truncate_utf8(load.lcp_node, 40)) + image);
  run.details.tool_version = truncate_utf8(version_, 40);
  const auto major = load.browser_version.substr(0, load.browser_version.find('.'));
  run.details.browser_version = trim(fmt::format("{} {}", truncate_utf8(load.browser, 40), truncate_utf8(major, 8)));
  return run;
}

std::vector<Run> WebPageTestResult::create_runs() {
  check_status();
  if (!has_view_) {
    // Beside WebPageTest runs, the Lighthouse result is ignored: it is one load in another lab.
    auto run = lighthouse_.is_result() ? lighthouse_.create_run() : std::nullopt;
    return run ? std::vector{std::move(*run)} : std::vector<Run>();
  }
  const auto steps = create_step_templates();
  const WebPageTestLoad typical = merge_conditions();
  std::vector<Run> runs;
  runs.reserve(views_.size() * steps.size());
  for (View& view : views_) {
    view.loads.resize(steps.size());
    for (std::size_t i = 0; i < steps.size(); ++i) {
      WebPageTestLoad& load = view.loads[i];
      for (const auto figure : {&WebPageTestLoad::cpu_requested, &WebPageTestLoad::cpu_applied,
                                &WebPageTestLoad::viewport_width, &WebPageTestLoad::date}) {
        if (!(load.*figure)) load.*figure = typical.*figure;
      }
      finish_run(runs.emplace_back(create_run(load, steps[i])), fmt::format("{} {} {}", id_, view.number, i));
    }
  }
  return runs;
}

}  // namespace tidemark
