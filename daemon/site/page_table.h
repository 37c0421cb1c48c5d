#pragma once

// The overview's table: each page against the Core Web Vitals thresholds and its budgets.

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "commands/overview.h"
#include "site/html.h"
#include "site/timeline.h"

namespace tidemark {

// The data of a timeline that its row needs.
struct PageRow {
  Series series;
  History history{};
  Status status = Status::pass;
  double max_limit_share = 0;  // The largest ratio of a value to its threshold or budget.
  std::map<Metric, Html> cells;
  Html budget, sparkline;
};

std::vector<PageRow> create_page_rows(std::span<const Timeline> timelines);

// Worst first. Series that are no longer expected are listed beneath it.
Html render_page_table(std::vector<PageRow> rows, const Overview& overview);

}  // namespace tidemark
