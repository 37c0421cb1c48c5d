#include "parsers/manifest.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <nlohmann/json.hpp>
#include <utility>

#include "model/commit.h"
#include "parsers/json.h"
#include "parsers/page_pattern.h"
#include "parsers/url.h"
#include "util/text.h"

namespace tidemark {
namespace {

constexpr auto k_keys =
    std::to_array<std::string_view>({"sha", "branch", "project", "id", "time", "url", "release", "runner"});

// Returns the label key that `key` probably misspells, or "". Ignoring such a key could put a pull request on the base
// branch.
std::string guess_intended_key(const std::string& key) {
  if (key == "commit" || key == "hash" || key == "revision" || key == "commitsha" || key.ends_with("_sha")) {
    return "sha";
  }
  if (key == "ref" || key == "ref_name" || key.contains("branch")) return "branch";
  const std::string known = find_nearest(key, k_keys);
  const std::size_t max_distance = known.size() > 4 ? 2 : 0;
  return compute_edit_distance(key, known) <= max_distance ? known : "";
}

using Fields = std::map<std::string, std::string>;

std::string_view read_label(std::string_view key, json::Value& value, std::size_t max_label_bytes) {
  const auto text = trim(json::get_text(value));
  if (text.size() <= max_label_bytes) return text;
  throw ArtifactError::create_rejected(
      fmt::format("'{}' is over {} bytes long (limits.label_bytes)", key, max_label_bytes));
}

// Values of any other shape are the uploader's own data, and are ignored.
void read_job_metadata_field(const std::string& key, json::Value& value, std::size_t max_label_bytes,
                             JobMetadata& metadata) {
  const auto add = [&](json::Value& item) {
    const auto text = read_label(key, item, max_label_bytes);
    if (key == "base" && is_sha(text)) metadata.ancestors.push_back(to_lower_case(text));
    if (const auto pattern = parse_page_pattern(text); pattern && key == "pages") metadata.pages.push_back(*pattern);
  };
  if (key == "base" || key == "pages") json::is_array(value) ? json::for_each_item(value, add) : add(value);
  if (key == "never_base") metadata.never_base = json::get_flag(value).value_or(false);
  if (key == "accept") {
    json::for_each_field(value, [&](json::Key name, json::Value& file) {
      if (to_lower_case(name.get_text()).ends_with(".toml"))
        metadata.accept_files[std::string(name.get_text())] = json::get_text(file);
    });
  }
  if (key == "accept_lacking") {
    json::for_each_field(value, [&](json::Key sha, json::Value& files) {
      auto& absent_files_by_ancestor = metadata.absent_files_by_ancestor[to_lower_case(sha.get_text())];
      json::for_each_item(files, [&](json::Value& name) {
        absent_files_by_ancestor.emplace_back(read_label(key, name, max_label_bytes));
      });
    });
  }
}

Fields read_manifest_fields(std::string_view bytes, std::size_t max_label_bytes, Manifest& manifest) {
  Fields fields;
  Fields misspelled_keys;  // By the intended key.
  json::read_document(bytes, [&](json::Value& root) {
    if (!json::is_object(root))
      throw ArtifactError::create_rejected(R"(it must be one JSON object, such as {"sha": "9fceb02"})");
    json::for_each_field(root, [&](json::Key written, json::Value& value) {
      const std::string key = to_lower_case(trim(truncate_utf8(written.get_text(), 40)));
      if (!std::ranges::contains(k_keys, key)) {
        misspelled_keys[guess_intended_key(key)] = key;
        return read_job_metadata_field(key, value, max_label_bytes, manifest.metadata);
      }
      if (json::is_null(value)) return;
      if (json::is_object(value) || json::is_array(value)) {
        throw ArtifactError::create_rejected(fmt::format("'{}' must be text or a number", key));
      }
      const auto text = read_label(key, value, max_label_bytes);
      if (fields.try_emplace(key, text).first->second != text) {
        throw ArtifactError::create_rejected(fmt::format("'{}' is given twice, with different values", key));
      }
    });
  });
  misspelled_keys.erase("");
  for (const auto& [intended_key, written] : misspelled_keys) {
    if (!fields.contains(intended_key))
      throw ArtifactError::create_rejected(fmt::format("'{}' is not a key; write '{}'", written, intended_key));
  }
  return fields;
}

}  // namespace

JobMetadata truncate_job_metadata(JobMetadata metadata) {
  constexpr std::size_t k_max_ancestors = 1000;
  metadata.ancestors.resize(std::min(metadata.ancestors.size(), k_max_ancestors));
  for (std::string& sha : metadata.ancestors) sha = truncate_utf8(sha, k_ancestor_sha_length);
  for (auto& [sha, files] : std::exchange(metadata.absent_files_by_ancestor, {}))
    metadata.absent_files_by_ancestor[sha.substr(0, k_ancestor_sha_length)] = std::move(files);
  return metadata;
}

std::string serialize_manifest(const Manifest& manifest) {
  auto object = nlohmann::ordered_json::object();
  const auto set = [&](const char* key, const auto& value) {
    if (!value.empty()) object[key] = value;
  };
  const JobMetadata& metadata = manifest.metadata;
  set("sha", manifest.sha.value_or(""));
  set("branch", manifest.branch);
  set("project", manifest.project);
  set("id", manifest.id);
  set("url", clean_url(manifest.url));
  set("release", manifest.release);
  set("runner", manifest.runner);
  if (manifest.time) object["time"] = manifest.time->time_since_epoch().count();
  set("base", metadata.ancestors);
  set("pages", metadata.pages);
  set("accept", metadata.accept_files);
  set("accept_lacking", metadata.absent_files_by_ancestor);
  if (metadata.never_base) object["never_base"] = true;
  return object.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

Manifest parse_manifest(std::string_view bytes, std::size_t max_label_bytes) {
  Manifest manifest;
  Fields fields = read_manifest_fields(bytes, max_label_bytes, manifest);
  manifest.metadata = truncate_job_metadata(std::move(manifest.metadata));
  if (fields.contains("sha")) manifest.sha = fields["sha"];
  manifest.branch = fields["branch"];
  manifest.project = fields["project"];
  manifest.id = fields["id"];
  manifest.url = clean_url(fields["url"]);
  manifest.release = fields["release"];
  manifest.runner = fields["runner"];
  if (const std::string& time = fields["time"]; !time.empty()) {
    manifest.time = parse_time(time);
    if (!manifest.time) {
      throw ArtifactError::create_rejected(
          fmt::format("'time' is \"{}\", which is unclear; write it like 2027-01-02T08:41:17Z or as Unix seconds",
                      truncate_utf8(time, 40)));
    }
  }
  return manifest;
}

}  // namespace tidemark
