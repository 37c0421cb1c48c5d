#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>

#include "model/measurement.h"
#include "storage/database.h"

namespace tidemark {

// Splits the largest requests of a typical run into first-party files and third-party bytes.
class PageWeightCalculator {
 public:
  explicit PageWeightCalculator(storage::Database& db) : db_(db) {}

  PageWeight compute_weight(const InternedDetails& details);

 private:
  // Returns std::nullopt for a third party's request.
  std::optional<std::uint32_t> find_name_hash(NameId name);

  storage::Database& db_;
  std::unordered_map<NameId, std::optional<std::uint32_t>> name_hashes_;
};

}  // namespace tidemark
