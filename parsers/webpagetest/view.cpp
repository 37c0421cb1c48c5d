#include "parsers/webpagetest/view.h"

#include <array>

#include "parsers/run.h"

namespace tidemark {
namespace {

using json::Value;

// Where a metric has several keys, the best comes first. Keys without dots come from `normalizekeys=1`.
constexpr auto k_metric_keys = std::to_array<std::pair<std::string_view, Metric>>({
    {"chromeUserTiming.LargestContentfulPaint", Metric::lcp},
    {"chromeUserTimingLargestContentfulPaint", Metric::lcp},
    {"LargestContentfulPaint", Metric::lcp},
    {"firstContentfulPaint", Metric::fcp},
    {"chromeUserTiming.firstContentfulPaint", Metric::fcp},
    {"chromeUserTimingfirstContentfulPaint", Metric::fcp},
    {"PerformancePaintTiming.first-contentful-paint", Metric::fcp},
    {"PerformancePaintTimingfirstcontentfulpaint", Metric::fcp},
    {"TotalBlockingTime", Metric::tbt},
    {"chromeUserTiming.CumulativeLayoutShift", Metric::cls},
    {"chromeUserTimingCumulativeLayoutShift", Metric::cls},
    {"CumulativeLayoutShift", Metric::cls},
    {"SpeedIndex", Metric::speed_index},
    {"TTFB", Metric::ttfb},
    {"bytesIn", Metric::bytes},
    {"requestsFull", Metric::requests},
});

double read_requests(Value& requests, WebPageTestLoad& load) {
  // Each also as the hosted export or `normalizekeys=1` spells it.
  static constexpr auto k_names = std::to_array<std::pair<std::string_view, std::size_t>>({{"full_url", 0},
                                                                                           {"fullurl", 0},
                                                                                           {"bytesIn", 1},
                                                                                           {"b_in", 1},
                                                                                           {"request_type", 2},
                                                                                           {"requesttype", 2},
                                                                                           {"req_type", 2},
                                                                                           {"responseCode", 3},
                                                                                           {"code", 3}});
  double count = 0;
  json::for_each_item(requests, [&](Value& request) {
    const auto [url, bytes, kind, code] = json::read_fields<k_names, 4>(request);
    const ResourceType type = parse_resource_type(json::get_text(kind));
    // The first document that is no redirect is the page; later ones are its frames.
    if (!load.document_status && type == ResourceType::document) {
      const double status = json::get_number(code).value_or(0);
      if (!(status >= 300 && status < 400)) load.document_status = status;
    }
    load.resources.add_request(json::get_text(url), type, json::get_number(bytes));
    ++count;
  });
  return count;
}

void read_breakdown(Value& breakdown, Resources& resources) {
  static constexpr auto k_names = json::create_names("bytes", "requests");
  json::for_each_field(breakdown, [&](json::Key type, Value& totals) {
    const auto [bytes, requests] = json::read_fields<k_names>(totals);
    resources.add_total(parse_resource_type(type.get_text()), json::get_number(bytes), json::get_number(requests));
  });
}

void read_context(json::Key key, Value& value, WebPageTestLoad& load) {
  if (key == "result") load.result = json::get_number(value);
  if (key == "date") load.date = json::get_number(value);
  if (key == "eventName") load.name = json::get_text(value);
  if (key == "URL") load.url = json::get_text(value);
  if (key == "document_URL" || key == "documentURL") load.document_url = json::get_text(value);
  if (key == "browser_name" || key == "browsername") load.browser = json::get_text(value);
  if (key == "browser_version" || key == "browserversion") load.browser_version = json::get_text(value);
  if (key == "throttle_cpu_requested" || key == "throttlecpurequested") load.cpu_requested = json::get_number(value);
  if (key == "throttle_cpu" || key == "throttlecpu") load.cpu_applied = json::get_number(value);
  if (key == "LargestContentfulPaintNodeType") load.lcp_node = json::get_text(value);
  if (key == "LargestContentfulPaintImageURL") load.lcp_image = json::get_text(value);
  if (key == "breakdown") read_breakdown(value, load.resources);
  if (key == "viewport") {
    json::visit_field(value, "width", [&](Value& width) { load.viewport_width = json::get_number(width); });
  }
}

// `steps` receives the loads of a multi-step view. It is null for a step, which has none of its own.
WebPageTestLoad read_load(Value& object, std::vector<WebPageTestLoad>* steps) {
  WebPageTestLoad load;
  std::array<std::optional<double>, k_metric_keys.size()> values;
  std::optional<double> listed_requests;
  json::for_each_field(object, [&](json::Key key, Value& value) {
    load.present = true;
    if (const auto index = json::find_key<k_metric_keys>(key); index < values.size()) {
      values[index] = json::get_number(value);
    } else if (key == "requests") {
      listed_requests = json::is_array(value) ? read_requests(value, load) : json::get_number(value);
    } else if (constexpr std::string_view k_measure = "userTimingMeasure"; key.starts_with(k_measure)) {
      const std::string_view name = key.get_text().substr(k_measure.size());
      add_measure(load.measures, name.substr(name.starts_with('.') ? 1 : 0), json::get_number(value));
    } else if (key == "steps" && steps != nullptr) {
      json::for_each_item(value, [&](Value& step) { steps->push_back(read_load(step, nullptr)); });
    } else {
      read_context(key, value, load);
    }
  });

  Metrics& metrics = load.metrics;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (auto& metric = metrics[k_metric_keys[i].second]; !metric) metric = values[i];
  }
  if (!metrics[Metric::requests] && listed_requests > 0) metrics[Metric::requests] = listed_requests;
  for (const Metric metric : {Metric::ttfb, Metric::speed_index}) {
    if (metrics[metric] == 0.0) metrics[metric].reset();  // The agent's way of saying "not measured".
  }
  return load;
}

}  // namespace

std::vector<WebPageTestLoad> read_webpagetest_view(Value& view) {
  std::vector<WebPageTestLoad> loads;
  WebPageTestLoad whole = read_load(view, &loads);
  if (loads.empty() && whole.present) loads.push_back(std::move(whole));
  return loads;
}

}  // namespace tidemark
