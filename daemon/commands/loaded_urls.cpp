#include "commands/loaded_urls.h"

#include <algorithm>
#include <set>

#include "ingest/file_reader.h"
#include "parsers/url.h"
#include "util/files.h"
#include "util/log.h"

namespace tidemark {

std::vector<std::string> find_loaded_urls(const Materializer& materializer, const GateResult& result) {
  std::set<std::string> urls;
  std::vector<storage::LoadedPage> pages;
  for (const GateResult* part : result.list_project_results()) pages.append_range(part->suspect_pages);
  for (const storage::LoadedPage& page : pages) {
    const std::string stored = restore_components(page.url, page.stripped_components);
    if (!stored.contains("~")) {  // "~" starts a secret's fingerprint.
      urls.insert(stored);
      continue;
    }
    ParsedFile parsed_file{.name = std::string(get_base_name(page.path))};
    BlockedSince blocked;
    read_and_parse_file(unescape_bytes(page.path), materializer.get_settings().limits, blocked, parsed_file);
    bool is_found = false;
    for (const ArtifactContent& content : parsed_file.contents) {
      const auto run = std::ranges::find(content.runs, page.identity, &Run::identity);
      if (run != content.runs.end()) urls.insert(run->loaded_url);
      is_found |= run != content.runs.end();
    }
    if (!is_found) log("cannot list {} to be measured again, since its report can no longer be read", stored);
  }
  return {std::from_range, urls};
}

}  // namespace tidemark
