#include "storage/migrations/format_2.h"

#include <algorithm>
#include <cereal/types/array.hpp>
#include <cereal/types/string.hpp>
#include <string>
#include <string_view>
#include <tuple>

#include "parsers/run.h"
#include "parsers/secrets.h"
#include "parsers/url.h"
#include "storage/blob_archives.h"
#include "storage/blobs.h"
#include "storage/meta.h"
#include "storage/runs.h"

namespace tidemark::storage {
namespace {

InternedDetails read_format_1_details(std::string_view blob) {
  return deserialize_run_details({1, {std::string(blob)}});
}

// Returns the redirect in a `_point.measurement` blob of format 1.
std::string read_format_1_redirect(const Blob& measurement) {
  std::array<int, 2> run_counts{};
  std::string first_failure_reason;
  std::string redirect;
  BlobReader(measurement.bytes)(run_counts, first_failure_reason, redirect);
  return redirect;
}

// The old blobs are the only record of them, and SQL cannot read those.
void list_redirects(Database& db) {
  db.run_script("CREATE TEMP TABLE redirect(build_id, series_id, target, PRIMARY KEY(build_id, series_id))");
  using Row = std::tuple<BuildId, SeriesId, Blob>;
  db.for_each_row<Row>(
      [&](const Row& row) {
        const auto& [build, series, measurement] = row;
        const std::string target = mask_tokens(read_format_1_redirect(measurement));
        if (!target.empty())
          db.run("INSERT INTO redirect(build_id, series_id, target) VALUES (?, ?, ?)", build, series, target);
      },
      "SELECT build_id, series_id, measurement FROM _point");
}

// Text that may quote URLs among other words, or inside JSON.
std::string mask_secrets(std::string_view text) {
  std::string cleaned;
  while (!text.empty()) {
    const auto word = text.substr(0, std::max<std::size_t>(text.find_first_of(" \"\\"), 1));
    const bool is_url = (is_http_url(word) || word.starts_with('/')) && word.contains("?");
    cleaned += is_url ? clean_url(word) : mask_tokens(word);
    text.remove_prefix(word.size());
  }
  return cleaned;
}

// Format 1 knew fewer kinds of secret.
void remove_secrets(Database& db) {
  db.define_function("clean_url", [](std::string_view url) { return clean_url(url); });
  db.define_function("extract_stripped_components", extract_stripped_components);
  db.define_function("without_secrets", mask_secrets);
  db.run_script(R"(
    UPDATE _run SET left_out = extract_stripped_components(url), url = clean_url(url) WHERE url != clean_url(url);
    UPDATE _run SET redirect = without_secrets(redirect), step = without_secrets(step) WHERE redirect != '' OR step != '';
    UPDATE _name SET text = without_secrets(text);
    UPDATE _manifest SET url = clean_url(url) WHERE url != '';
    UPDATE _decision SET page = without_secrets(page);
    UPDATE _allowance SET page = without_secrets(page);
    UPDATE OR REPLACE _announced SET subject = without_secrets(subject);
    UPDATE _outbox SET event = without_secrets(event))");
  k_has_secrets_in_free_pages.set(db, true);
}

}  // namespace

void migrate_to_format_2(Database& db) {
  db.define_function("names_page", [](std::string_view requested, std::string_view page) {
    return requested.empty() || matches_page_name(requested, page);
  });
  db.define_function("bytes_by_type_in", [](std::string_view blob) {
    return serialize_metrics(create_size_metrics(read_format_1_details(blob).bytes_by_type)).value_or("");
  });
  db.define_function("browser_in", [](std::string_view blob) {
    return std::to_string(static_cast<std::int64_t>(read_format_1_details(blob).browser_version));
  });
  list_redirects(db);
  db.run_script(
#include "migration_2.inc"
  );
  remove_secrets(db);
}

}  // namespace tidemark::storage
