#pragma once

#include <span>

#include "site/html.h"
#include "site/plot.h"
#include "site/timeline.h"

namespace tidemark {

// Each renders the whole history and, if that is long, the latest builds beside it. Builds are evenly spaced. The last
// two return nothing if the runs lack the data.
Html render_metric_charts(const Timeline& timeline, Metric metric);
Html render_bytes_charts(const Timeline& timeline);
Html render_slowdown_charts(const Timeline& timeline);

// Wraps a timeline's charts in an element that lists its builds, for their cursors.
Html wrap_with_builds(const Timeline& timeline, const Html& charts);

Html render_sparkline(std::span<const Column> columns, Metric metric);

Axis create_axis(Metric metric, Extent extent);

// Returns the shared SVG symbols and their legend. Include it once on each page that has charts.
Html render_chart_legend();

}  // namespace tidemark
