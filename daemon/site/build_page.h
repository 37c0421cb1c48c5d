#pragma once

#include <string>

#include "commands/compare.h"
#include "site/catalog.h"

namespace tidemark {

// `files_url` is where the drop directory is served, or "".
std::string render_build_page(storage::Database& db, BuildComparator& comparator, const Catalog& catalog,
                              const CatalogEntry& entry, const std::string& files_url);

}  // namespace tidemark
