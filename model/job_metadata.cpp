#include "model/job_metadata.h"

#include <ranges>
#include <set>

namespace tidemark {

JobMetadata override_job_metadata(JobMetadata base, const JobMetadata& overrides) {
  if (!overrides.ancestors.empty()) base.ancestors = overrides.ancestors;
  if (!overrides.pages.empty()) base.pages = overrides.pages;
  if (!overrides.accept_files.empty()) {
    base.accept_files = overrides.accept_files;
    base.absent_files_by_ancestor = overrides.absent_files_by_ancestor;
  }
  return base;
}

JobMetadata merge_shard_metadata(const JobMetadata& merged, const JobMetadata& shard) {
  JobMetadata result = override_job_metadata(merged, shard);
  if (!merged.ancestors.empty()) result.ancestors = merged.ancestors;
  std::set<std::string> pages;
  if (!merged.pages.empty() && !shard.pages.empty()) {
    pages.insert_range(merged.pages);
    pages.insert_range(shard.pages);
  }
  result.pages.assign_range(pages);
  return result;
}

}  // namespace tidemark
