#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <vector>

#include "materialize/materializer.h"
#include "site/output.h"
#include "site/page_table.h"

namespace tidemark {

// Receives the number of finished tasks. It may throw to cancel.
using SiteProgress = std::function<void(std::size_t done, std::size_t total)>;

// Writes the static site. It remembers what it wrote, so that a later call makes only the pages that have changed.
class SiteWriter {
 public:
  explicit SiteWriter(unsigned threads) : threads_(threads) {}

  WriteResult write(const Materializer& materializer, const std::filesystem::path& directory,
                    const SiteProgress& progress);

 private:
  unsigned threads_;
  Fingerprints fingerprints_;
  std::map<SeriesId, std::vector<PageRow>> rows_;
};

}  // namespace tidemark
