#pragma once

#include <span>
#include <string>

#include "site/timeline.h"

namespace tidemark {

// `timelines` are those of one series, and there is at least one.
std::string render_series_page(const Catalog& catalog, std::span<const Timeline> timelines);

}  // namespace tidemark
