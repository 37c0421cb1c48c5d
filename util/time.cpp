#include "util/time.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <condition_variable>
#include <ctime>
#include <mutex>

#include "util/text.h"

namespace tidemark {
namespace {

using namespace std::chrono_literals;

struct Unit {
  std::string_view symbol;
  std::string_view word;
  Duration length;
};
constexpr std::array<Unit, 6> k_units = {{{"w", "week", 168h},
                                          {"d", "day", 24h},
                                          {"h", "hour", 1h},
                                          {"m", "minute", 1min},
                                          {"s", "second", 1s},
                                          {"ms", "millisecond", 1ms}}};

// strptime knows neither fractions of a second nor zone names, so they are taken out first.
Duration extract_fraction(std::string& text) {
  const auto colon = text.rfind(':', text.find('.'));
  const auto dot = text.find('.');
  if (dot == std::string::npos || colon == std::string::npos) return {};
  const auto length = std::min(text.find_first_not_of("0123456789", dot + 1), text.size()) - dot;
  const double fraction = parse_number(std::string_view(text).substr(dot, length)).value_or(0);
  text.erase(dot, length);
  return Duration(std::lround(fraction * 1000));
}

void replace_utc_with_offset(std::string& text) {
  for (const char* name : {"UTC", "GMT"}) {
    const auto at = text.find(name);
    if (at == std::string::npos) continue;
    const bool offset_follows = text[at + 3] == '+' || text[at + 3] == '-';
    text.replace(at, 3, offset_follows ? "" : "Z");
  }
}

std::optional<Time> parse_with_format(const std::string& text, const char* format) {
  std::tm fields{};
  const char* rest = strptime(text.c_str(), format, &fields);
  if (rest == nullptr) return std::nullopt;
  if (*rest != '\0') rest = strptime(rest, " %z", &fields);
  if (rest == nullptr || *rest != '\0' || fields.tm_year < 0) return std::nullopt;
  const std::chrono::year_month_day date(std::chrono::year(fields.tm_year + 1900),
                                         std::chrono::month(static_cast<unsigned>(fields.tm_mon + 1)),
                                         std::chrono::day(static_cast<unsigned>(fields.tm_mday)));
  if (!date.ok()) return std::nullopt;
  return std::chrono::sys_days(date) + 1h * fields.tm_hour + 1min * fields.tm_min +
         1s * (fields.tm_sec - fields.tm_gmtoff);
}

}  // namespace

Time now() { return std::chrono::time_point_cast<Duration>(std::chrono::system_clock::now()); }

std::optional<Time> convert_unix_time(double number) {
  constexpr double k_min_milliseconds = 1e11;
  const double seconds = number >= k_min_milliseconds ? number / 1000 : number;
  constexpr double k_year_9999 = 2.5e11;
  if (!(seconds >= 0 && seconds < k_year_9999)) return std::nullopt;
  return Time(Duration(std::llround(seconds * 1000)));
}

std::optional<Time> parse_time(std::string_view text) {
  std::string normalized(trim(text));
  if (const auto number = parse_number(normalized)) {
    if (normalized.size() == 8) return parse_with_format(normalized, "%Y%m%d");
    if (normalized.size() == 14 && normalized.starts_with("20")) return parse_with_format(normalized, "%Y%m%d%H%M%S");
    return convert_unix_time(*number);
  }
  const Duration fraction = extract_fraction(normalized);
  replace_utc_with_offset(normalized);
  for (const char* format : {"%Y-%m-%dT%T", "%Y-%m-%d %T", "%Y-%m-%dT%R", "%Y-%m-%d %R", "%Y-%m-%d", "%Y/%m/%d %T",
                             "%Y/%m/%d %R", "%Y/%m/%d", "%Y%m%dT%H%M%S", "%a, %d %b %Y %T", "%a %b %d %T %z %Y",
                             "%a %b %d %T %Y", "%a %b %d %Y %T", "%d %b %Y %T", "%d %b %Y", "%b %d, %Y"}) {
    if (const auto time = parse_with_format(normalized, format)) return *time + fraction;
  }
  return std::nullopt;
}

std::optional<Duration> parse_duration(std::string_view text) {
  const std::string normalized = to_lower_case(trim(text));
  const auto unit_at = std::min(normalized.find_first_not_of("0123456789. "), normalized.size());
  const auto number = parse_number(std::string_view(normalized).substr(0, unit_at));
  const std::string name = unit_at == normalized.size() ? "s" : normalized.substr(unit_at);
  const std::string_view singular = std::string_view(name).substr(0, name.size() - (name.ends_with('s') ? 1 : 0));
  const auto* unit = std::ranges::find_if(k_units, [&](const Unit& candidate) {
    return name == candidate.symbol || (singular.size() >= 3 && candidate.word.starts_with(singular));
  });
  if (!number || unit == k_units.end()) return std::nullopt;
  const double milliseconds = *number * static_cast<double>(unit->length.count());
  constexpr double k_thousand_years = 3.2e13;
  if (milliseconds > k_thousand_years) return std::nullopt;
  return Duration(std::llround(milliseconds));
}

bool sleep_unless_stopped(const std::stop_token& stop, Duration duration) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, duration, [] { return false; });
  return !stop.stop_requested();
}

std::string format_time(Time time) {
  const auto day = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day date(day);
  const std::chrono::hh_mm_ss clock(time - day);
  return fmt::format("{:04}-{:02}-{:02} {:02}:{:02}:{:02}", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()), clock.hours().count(),
                     clock.minutes().count(), clock.seconds().count());
}

std::string format_duration(Duration duration) {
  for (const Unit& unit : std::span(k_units).subspan(1)) {
    if (duration >= (unit.length > 1s ? 2 : 1) * unit.length || duration == unit.length) {
      return format_count(duration / unit.length, unit.word);
    }
  }
  return "0 seconds";
}

}  // namespace tidemark
