#pragma once

#include <optional>
#include <string>

#include "model/run.h"

namespace tidemark {

// Selects the series that a budget, an ignore rule or an accept file's entry applies to.
struct PageSelector {
  std::string page;          // A pattern; see matches_page().
  std::string project, lab;  // Empty for all.
  std::optional<FormFactor> form_factor;
  bool is_exact = false;  // `page` is a literal name or path.

  bool operator==(const PageSelector&) const = default;
};

}  // namespace tidemark
