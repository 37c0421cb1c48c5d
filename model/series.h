#pragma once

#include <cstdint>
#include <string>

#include "model/run.h"

namespace tidemark {

enum class SeriesId : std::int64_t { none };

// One page in one lab.
struct Series {
  SeriesId id{};
  std::string project, page, lab;
  FormFactor form_factor{};
};

}  // namespace tidemark
