#include "evaluation/metric_waivers.h"

#include <algorithm>

namespace tidemark {

MetricWaivers collect_metric_waivers(const SeriesInput& input, std::span<const Waiver> command_waivers, Metric metric) {
  MetricWaivers waivers{.accepted_before = input.accepted_before.metrics[metric]};
  const auto get_cost = [&](const Waiver& waiver) { return std::optional(convert_to_cost(metric, waiver.value)); };
  // The steps of several files add up. Their values do not.
  for (const Waiver& waiver : input.file_waivers) {
    if (waiver.kind == WaiverKind::regression) waivers.accepted_commits.push_back(waiver.commit_time);
    if (waiver.metric != metric) continue;
    if (waiver.kind == WaiverKind::step) waivers.step += waiver.size;
    if (waiver.kind == WaiverKind::max_value) waivers.max_cost = std::max(waivers.max_cost, get_cost(waiver));
  }
  // A build can be accepted again after it has grown, so the largest holds.
  for (const Waiver& waiver : command_waivers) {
    if (waiver.kind != WaiverKind::level || waiver.metric != metric) continue;
    if (!input.build.is_base()) {
      if (waiver.is_absolute) waivers.max_cost = std::max(waivers.max_cost, get_cost(waiver));
      if (!waiver.is_absolute) waivers.command_step = std::max(waivers.command_step, waiver.size);
    } else if (get_cost(waiver) > waivers.accepted_cost) {
      waivers.accepted_cost = get_cost(waiver);
      waivers.resets_creep = waiver.resets_creep;
      waivers.is_adopted = waiver.is_adopted;
    }
  }
  return waivers;
}

}  // namespace tidemark
