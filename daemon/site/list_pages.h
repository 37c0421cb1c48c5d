#pragma once

// The lists of builds, and of changes and decisions.

#include <map>
#include <span>
#include <string>
#include <string_view>

#include "site/catalog.h"
#include "site/html.h"

namespace tidemark {

// By the path of each month's page, oldest first.
using Months = std::map<std::string, std::span<const CatalogEntry>>;
Months group_by_month(const Catalog& catalog);

// Newest first.
Html render_builds_table(std::string_view root_prefix, std::span<const CatalogEntry> entries, std::string_view kind);

std::string render_month_page(std::span<const CatalogEntry> entries);
std::string render_builds_page(const Catalog& catalog, const Months& months);
std::string render_changes_page(storage::Database& db, const Catalog& catalog);

}  // namespace tidemark
