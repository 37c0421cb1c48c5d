#pragma once

// The JSON of the types that several outputs share. Fields are public: they may be added, but not changed.

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "commands/overview.h"
#include "report/advice.h"
#include "util/enum_names.h"

template <class T>
struct nlohmann::adl_serializer<std::optional<T>> {
  static void to_json(ordered_json& json, const std::optional<T>& value) {
    if (value) json = *value;
  }
};

template <tidemark::NamedEnum E>
struct nlohmann::adl_serializer<E> {
  static void to_json(ordered_json& json, E value) { json = tidemark::get_name(value); }
};

template <>
struct nlohmann::adl_serializer<tidemark::Time> {
  static void to_json(ordered_json& json, tidemark::Time time) {
    json = tidemark::format_time(time).replace(10, 1, "T") + "Z";
  }
};

namespace tidemark {

using Json = nlohmann::ordered_json;

std::string dump(const Json& json);

// Returns null for "".
Json convert_to_nullable(const std::string& text);

void to_json(Json& json, const Build& build);
void to_json(Json& json, const ErrorMessage& error);
void to_json(Json& json, const UndecidedPage& page);

namespace storage {
void to_json(Json& json, const CheckRow& check);
void to_json(Json& json, const RunGroup& group);
void to_json(Json& json, const ChangeRow& change);
void to_json(Json& json, const DriftRow& drift);
void to_json(Json& json, const SeriesRow& series);
void to_json(Json& json, const BadArtifact& file);
}  // namespace storage

}  // namespace tidemark
