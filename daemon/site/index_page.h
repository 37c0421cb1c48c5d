#pragma once

#include <string>
#include <vector>

#include "site/page_table.h"

namespace tidemark {

std::string render_index_page(const Catalog& catalog, const Overview& overview, std::vector<PageRow> rows, Time now);

}  // namespace tidemark
