#include "site/chart.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "messages/names.h"
#include "report/links.h"
#include "report/text.h"
#include "site/parts.h"

namespace tidemark {
namespace {

using namespace std::chrono_literals;
using Columns = std::span<const Column>;

// This many columns are still wide enough to touch on a phone.
constexpr std::size_t k_latest_builds = 30;
constexpr std::size_t k_max_builds_in_detail = 60;

// Column 0 spans the offsets 0 to 1.
long compute_x(double offset, Columns columns) {
  return std::lround(k_box * offset / static_cast<double>(columns.size()));
}
long compute_left(std::size_t i, Columns columns) { return compute_x(static_cast<double>(i), columns); }
long compute_center(std::size_t i, Columns columns) { return compute_x(static_cast<double>(i) + 0.5, columns); }

bool is_detailed(Columns columns) { return columns.size() <= k_max_builds_in_detail; }

// Each label is at the first build of its month, day or hour.
Html render_date_labels(Columns columns) {
  const Duration span = columns.back().build->time - columns.front().build->time;
  std::pair<std::size_t, std::size_t> digits(5, 11);
  if (span > 72h) digits = {0, span > 24h * 150 ? 7 : 10};
  Html labels;
  std::string last;
  long free_from = 0;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const long x = compute_left(i, columns);
    if (x < free_from - k_box / 10 && i + 1 < columns.size() && compute_left(i + 1, columns) < free_from) continue;
    const std::string label = format_time(columns[i].build->time).substr(digits.first, digits.second);
    if (std::exchange(last, label) == label || x < free_from || x > k_box * 4 / 5) continue;
    labels.add(R"(<line class="grid" x1="{0}%" x2="{0}%" y2="103%"/><text x="{0}%" y="100%" dy="17">{1}</text>)",
               convert_to_percent(x), label);
    free_from = x + k_box * (digits.second > 7 ? 36 : 24) / 100;
  }
  return labels;
}

// For a reader without JavaScript. The keyboard has one stop for the whole chart.
Html render_build_links(Columns columns) {
  Html links;
  for (std::size_t i = 0; i < columns.size() && is_detailed(columns); ++i) {
    const Build& build = *columns[i].build;
    links.add(R"(<a tabindex="-1" href="../{}"><title>{}, {}</title><rect x="{}%" width="{}%" height="100%"/></a>)",
              get_build_path(build), get_short_name(build), format_minute(build.time),
              convert_to_percent(compute_left(i, columns)), convert_to_percent(compute_left(1, columns)));
  }
  return links;
}

template <class Label>
Html render_grid(const Axis& axis, const Label& label) {
  Html grid;
  for (const double tick : axis.list_ticks()) {
    grid.add(
        R"(<line class="grid" x2="100%" y1="{0}%" y2="{0}%"/><text class="tick" x="-6" y="{0}%" dy="4">{1}</text>)",
        convert_to_percent(axis.compute_y(tick)), label(tick));
  }
  return grid;
}

// `draw` returns the SVG for a span of columns, and `read` the cursor's text for one column.
template <class Draw, class Read>
Html render_charts(const Timeline& timeline, std::string_view name, const Draw& draw, const Read& read) {
  const Columns all = timeline.columns;
  const auto render_figure = [&](Columns columns, std::string_view which) {
    return Html(R"(<figure data-first="{}"><figcaption>{} {}, {} to {}</figcaption>)"
                R"(<div class="plot"><svg role="img" aria-label="{}">{}{}{}</svg></div></figure>)",
                all.size() - columns.size(), which, format_count(std::ssize(columns), "build"),
                format_time(columns.front().build->time).substr(0, 10),
                format_time(columns.back().build->time).substr(0, 10), name, render_date_labels(columns), draw(columns),
                render_build_links(columns));
  };
  std::string readings;
  for (const Column& column : all) readings.append(read(column)) += '|';
  return Html(R"(<div class="charts" data-readings="{}">{}{}</div>)", readings, render_figure(all, "All"),
              is_detailed(all) ? Html() : render_figure(all.last(k_latest_builds), "The latest"));
}

Html render_mark(std::string_view shape, long x, long y) {
  return Html(R"(<use href="#{}" x="{}%" y="{}%"/>)", shape, convert_to_percent(x), convert_to_percent(y));
}

// The band and level as they were for each build, the range of its runs, and the line of values.
Html render_values(Columns columns, Metric metric, const Axis& axis) {
  Bars band;
  Bars level;
  Bars failing;
  Line line;
  Html ranges;
  Html dots;
  Html arrows;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const storage::ValueRow* row = columns[i].find_row(metric);
    if (row == nullptr) continue;
    const long left = compute_left(i, columns);
    const long right = compute_left(i + 1, columns);
    const long x = compute_center(i, columns);
    if (row->median) {
      band.add(left, right, axis.compute_y(*row->upper), axis.compute_y(*row->lower));
      level.add(left, right, axis.compute_y(*row->median), axis.compute_y(*row->median));
    }
    if (row->status && row->status <= Status::broken) failing.add(left, right, 0, k_box);
    if (!row->value) continue;
    line.add(x, axis.compute_y(*row->value));
    if (!is_detailed(columns) || !row->max) continue;
    ranges.add("M{} {}V{}", x, axis.compute_y(*row->max), axis.compute_y(*row->min));
    dots.add("M{} {}h0.1", x, axis.compute_y(*row->value));
    if (!axis.contains(*row->max)) arrows += render_mark("above", x, 0);
    if (!axis.contains(*row->min)) arrows += render_mark("below", x, k_box);
  }
  return render_scaled_svg(Html(R"({}{}{}<path class="range" d="{}"/>{}<path class="dots" d="{}"/>)",
                                band.render_path("band"), failing.render_path("failing"), level.render_path("level"),
                                ranges, line.render_path("line"), dots)) += arrows;
}

// Marks only the first of consecutive builds with one status, and in a long history only failures.
Html render_marks(Columns columns, Metric metric, const Axis& axis) {
  Html marks;
  std::optional<Status> before;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const Column& column = columns[i];
    const long x = compute_center(i, columns);
    const auto status = column.get_status(metric);
    const bool is_marked =
        status && (status <= Status::broken || (is_detailed(columns) && status <= Status::improvement));
    if (is_marked && status != before)
      marks += render_mark(get_name(*status), x,
                           column.get_value(metric) ? axis.compute_y(*column.get_value(metric)) : k_box);
    if (status) before = status;
    if (!column.upgrade.empty())
      marks.add(R"(<line class="upgrade" x1="{0}%" x2="{0}%" y2="100%"/>)", convert_to_percent(x));
    if (column.is_excluded) marks += render_mark("excluded", x, k_box);
    for (const storage::DecisionRow* row : column.decisions) {
      if (row->decision.kind == DecisionKind::accept && row->decision.metric.value_or(metric) == metric)
        marks += render_mark("accepted", x, 0);
    }
  }
  return marks;
}

Extent compute_extent(Columns columns, Metric metric) {
  Extent extent;
  for (const Column& column : columns) {
    if (const storage::ValueRow* row = column.find_row(metric)) {
      for (const auto value : {row->value, row->lower, row->upper}) extent.add(value);
    }
  }
  return extent;
}

std::string format_reading(const Column& column, Metric metric) {
  if (column.is_excluded) return "excluded";
  std::string text = format_optional(metric, column.get_value(metric));
  const auto status = column.get_status(metric);
  if (status && status != Status::pass) text.append(text.empty() ? "" : ", ").append(get_name(*status));
  return text;
}

double sum_bytes(const Column& column) { return std::ranges::fold_left(column.bytes_by_type, 0.0, std::plus()); }

}  // namespace

Axis create_axis(Metric metric, Extent extent) {
  if (is_score(metric)) return {extent, 4, 100};
  return {extent, metric == Metric::cls ? 0.01 : 4};
}

Html render_metric_charts(const Timeline& timeline, Metric metric) {
  const auto budget = timeline.budgets[metric];
  const auto draw = [&](Columns columns) {
    Extent extent = compute_extent(columns, metric);
    // A budget that is far away would flatten the line. The heading names it in any case.
    if (budget && extent.low / 2 < *budget && *budget < 2 * extent.high) extent.add(budget);
    const Axis axis = create_axis(metric, extent);
    Html svg = render_grid(axis, [&](double tick) { return format_value(metric, tick); });
    svg += render_values(columns, metric, axis);
    if (budget && axis.contains(*budget))
      svg.add(R"(<line class="budget" x2="100%" y1="{0}%" y2="{0}%"/>)", convert_to_percent(axis.compute_y(*budget)));
    return svg += render_marks(columns, metric, axis);
  };
  return render_charts(timeline, get_title(metric), draw,
                       [&](const Column& column) { return format_reading(column, metric); });
}

Html render_bytes_charts(const Timeline& timeline) {
  constexpr auto k_types = get_names(ResourceType{});
  if (std::ranges::all_of(timeline.columns, [](const Column& column) { return sum_bytes(column) == 0; })) return {};
  const auto draw = [&](Columns columns) {
    Extent extent{0};
    for (const Column& column : columns) extent.add(sum_bytes(column));
    const Axis axis = create_axis(Metric::bytes, extent);
    std::array<Bars, k_types.size()> layers;
    for (std::size_t i = 0; i < columns.size(); ++i) {
      double below = 0;
      for (std::size_t type = 0; type < k_types.size(); ++type) {
        const long bottom = axis.compute_y(below);
        const long top = axis.compute_y(below += columns[i].bytes_by_type[type]);
        if (top != bottom) layers[type].add(compute_left(i, columns), compute_left(i + 1, columns), top, bottom);
      }
    }
    Html paths;
    for (std::size_t type = 0; type < k_types.size(); ++type) paths += layers[type].render_path(k_types[type]);
    return render_grid(axis, [](double tick) { return format_value(Metric::bytes, tick); }) += render_scaled_svg(paths);
  };
  const auto read = [&](const Column& column) {
    std::string text;
    for (std::size_t type = 0; type < k_types.size(); ++type) {
      if (column.bytes_by_type[type] == 0) continue;
      text.append(text.empty() ? "" : ", ").append(k_types[type]) +=
          ' ' + format_value(Metric::bytes, column.bytes_by_type[type]);
    }
    return text;
  };
  Html legend;
  for (const auto type : k_types)
    legend.add(R"(<span><svg><rect class="{0}" width="14" height="14"/></svg> {0}</span>)", type);
  return render_charts(timeline, "Bytes by type", draw, read).add(R"(<p class="legend">{}</p>)", legend);
}

Html render_slowdown_charts(const Timeline& timeline) {
  if (std::ranges::none_of(timeline.columns, [](const Column& column) { return column.slowdown_factor.has_value(); }))
    return {};
  const auto format_factor = [](double slowdown_factor) { return fmt::format("{:.2g}×", slowdown_factor); };
  const auto draw = [&](Columns columns) {
    Extent extent{0.9, 1.1};
    for (const Column& column : columns) extent.add(column.slowdown_factor);
    const Axis axis(extent, 0.5);
    Line line;
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (columns[i].slowdown_factor) line.add(compute_center(i, columns), axis.compute_y(*columns[i].slowdown_factor));
    }
    return render_grid(axis, format_factor) += render_scaled_svg(line.render_path("line machine"));
  };
  return render_charts(timeline, "Slowness of the machine", draw, [&](const Column& column) {
    return column.slowdown_factor ? format_factor(*column.slowdown_factor) : "";
  });
}

Html wrap_with_builds(const Timeline& timeline, const Html& charts) {
  std::string builds;
  for (const Column& column : timeline.columns) {
    builds += fmt::format("{},{},{}|", get_build_address(*column.build), get_short_name(*column.build),
                          format_minute(column.build->time));
  }
  return Html("<div data-builds=\"{}\">\n{}</div>\n", builds, charts);
}

Html render_sparkline(std::span<const Column> columns, Metric metric) {
  const Axis axis = create_axis(metric, compute_extent(columns, metric));
  Line line;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    // Rounded to the displayed resolution.
    if (const auto value = columns[i].get_value(metric))
      line.add(compute_center(i, columns) / 20 * 20, axis.compute_y(*value));
  }
  return Html(R"(<svg class="spark" aria-hidden="true">{}</svg>)", render_scaled_svg(line.render_path("line")));
}

Html render_chart_legend() {
  return Html(
#include "legend.inc"
  );
}

}  // namespace tidemark
