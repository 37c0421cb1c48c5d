#include "parsers/lighthouse/audits.h"

#include <array>

#include "parsers/run.h"
#include "parsers/url.h"

namespace tidemark {
namespace {

using json::Value;

constexpr auto k_metric_audits = std::to_array<std::pair<std::string_view, Metric>>({
    {"largest-contentful-paint", Metric::lcp},
    {"first-contentful-paint", Metric::fcp},
    {"total-blocking-time", Metric::tbt},
    {"interaction-to-next-paint", Metric::inp},
    {"experimental-interaction-to-next-paint", Metric::inp},
    {"speed-index", Metric::speed_index},
    {"server-response-time", Metric::ttfb},
    {"time-to-first-byte", Metric::ttfb},
    {"cumulative-layout-shift", Metric::cls},
    {"total-byte-weight", Metric::bytes},
});

template <class Callback>
void for_each_row(Value& audit, const Callback& visit) {
  json::visit_field(audit, "details", [&](Value& details) {
    json::visit_field(details, "items", [&](Value& items) { json::for_each_item(items, visit); });
  });
}

void read_metric(Value& audit, Metric metric, LighthouseAudits& result) {
  const bool is_core = metric == Metric::lcp || metric == Metric::fcp || metric == Metric::tbt || metric == Metric::cls;
  result.has_metric_audit = true;
  json::for_each_field(audit, [&](json::Key key, Value& value) {
    if (key == "numericValue" || key == "rawValue") {
      if (const auto number = json::get_number(value)) result.metrics[metric] = number;
    } else if (key == "scoreDisplayMode" && is_core && json::get_text(value) == "error") {
      result.errored |= get_metric_bit(metric);
    }
  });
}

void read_requests(Value& audit, LighthouseAudits& result) {
  static constexpr auto k_names = json::create_names("url", "resourceType", "transferSize", "statusCode");
  double count = 0;
  for_each_row(audit, [&](Value& row) {
    const auto [link, kind, bytes, status] = json::read_fields<k_names>(row);
    const std::string_view url = json::get_text(link);
    const ResourceType type = parse_resource_type(json::get_text(kind));
    if (is_http_url(url)) ++count;
    if (type == ResourceType::document && json::get_number(status) >= 400)
      result.error_pages.push_back({url, *json::get_number(status)});
    result.resources.add_request(url, type, json::get_number(bytes));
  });
  if (count > 0 && !result.metrics[Metric::requests]) result.metrics[Metric::requests] = count;
}

void read_summary(Value& audit, LighthouseAudits& result) {
  static constexpr auto k_names = json::create_names("resourceType", "transferSize", "size", "requestCount");
  for_each_row(audit, [&](Value& row) {
    const auto [kind, size, old_size, count] = json::read_fields<k_names>(row);
    const std::string_view type = json::get_text(kind);
    const auto bytes = json::get_number(size ? size : old_size);
    const auto requests = json::get_number(count);
    if (type == "total" && requests) result.metrics[Metric::requests] = requests;
    if (type == "third-party") result.third_party_bytes = bytes;
    if (type != "total" && type != "third-party")
      result.resources.add_total(parse_resource_type(type), bytes, requests);
  });
}

void read_scripts(Value& audit, LighthouseAudits& result) {
  static constexpr auto k_names = json::create_names("url", "total");
  for_each_row(audit, [&](Value& row) {
    const auto [url, cpu_ms] = json::read_fields<k_names>(row);
    result.resources.add_script(json::get_text(url), json::get_number(cpu_ms));
  });
}

void read_work(Value& audit, LighthouseAudits& result) {
  static constexpr auto k_names = json::create_names("group", "duration");
  for_each_row(audit, [&](Value& row) {
    const auto [name, ms] = json::read_fields<k_names>(row);
    if (const auto group = find_by_name<Work>(json::get_text(name)))
      result.resources.add_work(*group, json::get_number(ms));
  });
}

void read_measures(Value& audit, LighthouseAudits& result) {
  static constexpr auto k_names = json::create_names("name", "duration");
  for_each_row(audit, [&](Value& row) {
    const auto [name, ms] = json::read_fields<k_names>(row);
    add_measure(result.measures, json::get_text(name), json::get_number(ms));  // A mark has no duration.
  });
}

// The node is a row, a row's `node`, or either of those in a nested table, depending on the version.
void find_selector(Value& row, int depth, std::string_view& selector) {
  json::for_each_field(row, [&](json::Key key, Value& value) {
    if (key == "selector" && selector.empty()) selector = json::get_text(value);
    if (key == "node" && depth > 0) find_selector(value, 0, selector);
    if (key == "items" && depth > 0) {
      json::for_each_item(value, [&](Value& inner) { find_selector(inner, depth - 1, selector); });
    }
  });
}

}  // namespace

LighthouseAudits read_lighthouse_audits(Value& audits) {
  LighthouseAudits result;
  json::for_each_field(audits, [&](json::Key id, Value& audit) {
    if (const auto place = json::find_key<k_metric_audits>(id); place < k_metric_audits.size()) {
      read_metric(audit, k_metric_audits[place].second, result);
    } else if (id == "network-requests") {
      read_requests(audit, result);
    } else if (id == "resource-summary") {
      read_summary(audit, result);
    } else if (id == "mainthread-work-breakdown") {
      read_work(audit, result);
    } else if (id == "user-timings") {
      read_measures(audit, result);
    } else if (id == "bootup-time") {
      read_scripts(audit, result);
    } else if (id == "largest-contentful-paint-element" || id == "lcp-breakdown-insight" ||
               id == "lcp-phases-insight") {
      for_each_row(audit, [&](Value& row) { find_selector(row, 2, result.lcp_element); });
    }
  });
  return result;
}

}  // namespace tidemark
