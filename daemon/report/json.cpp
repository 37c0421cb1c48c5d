#include "report/json.h"

#include "messages/reasons.h"
#include "report/phrases.h"

namespace tidemark {

std::string dump(const Json& json) { return json.dump(2, ' ', true, Json::error_handler_t::replace) + "\n"; }

Json convert_to_nullable(const std::string& text) { return text.empty() ? Json() : Json(text); }

void to_json(Json& json, const Build& build) {
  json = {{"build", build.name},        {"project", build.project},
          {"sha", build.sha},           {"branch", build.branch},
          {"time", build.time},         {"url", convert_to_nullable(build.url)},
          {"runs", build.run_count},    {"clean_runs", build.clean_run_count},
          {"is_base", build.is_base()}, {"base_sha", convert_to_nullable(build.base_sha)}};
}

void to_json(Json& json, const ErrorMessage& error) { json = {{"cause", error.cause}, {"next_step", error.next_step}}; }

void to_json(Json& json, const UndecidedPage& page) {
  json = {{"url", page.url},
          {"form_factor", page.form_factor},
          {"is_suspect", page.is_suspect},
          {"has_controls", page.has_controls}};
}

namespace storage {
namespace {

Json create_series_json(const Series& series, const Json& fields) {
  Json json = {
      {"project", series.project}, {"page", series.page}, {"lab", series.lab}, {"form_factor", series.form_factor}};
  json.update(fields);
  return json;
}

}  // namespace

void to_json(Json& json, const CheckRow& check) {
  json = {{"page", check.page},          {"lab", check.lab},       {"metric", check.metric},
          {"value", check.value},        {"median", check.median}, {"lower", check.lower},
          {"upper", check.upper},        {"status", check.status}, {"reason", convert_to_nullable(check.reason)},
          {"excess", check.effect_size}, {"sigmas", check.z_score}};
}

void to_json(Json& json, const RunGroup& group) {
  json = {{"outcome", group.outcome}, {"reason", convert_to_nullable(group.reason)}, {"runs", group.run_count}};
  if (!group.page.empty()) json["page"] = group.page;
}

void to_json(Json& json, const ChangeRow& change) {
  json = create_series_json(change.series, {{"metric", change.metric},
                                            {"direction", change.direction},
                                            {"state", get_state_name(change)},
                                            {"since", change.since},
                                            {"builds", change.build_count},
                                            {"value", change.value},
                                            {"median", change.median},
                                            {"cause", convert_to_nullable(describe(change.causes))}});
}

void to_json(Json& json, const DriftRow& drift) {
  json = create_series_json(
      drift.series,
      {{"metric", drift.metric}, {"since", drift.since}, {"from_value", drift.from}, {"to_value", drift.to}});
}

void to_json(Json& json, const SeriesRow& series) {
  json = create_series_json(series.series, {{"last_time", series.last_time}});
}

void to_json(Json& json, const BadArtifact& file) {
  json = {{"path", file.path}, {"status", file.status}, {"reason", file.reason}};
}

}  // namespace storage
}  // namespace tidemark
