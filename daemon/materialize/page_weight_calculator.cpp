#include "materialize/page_weight_calculator.h"

#include <algorithm>
#include <cmath>

#include "diagnosis/causes.h"
#include "storage/runs.h"
#include "util/hash.h"

namespace tidemark {

std::optional<std::uint32_t> PageWeightCalculator::find_name_hash(NameId name) {
  const auto [entry, is_new] = name_hashes_.try_emplace(name);
  if (is_new) {
    // A request to the page's own host is named by its path.
    if (const std::string text = storage::load_name(db_, name); text.starts_with('/'))
      entry->second = static_cast<std::uint32_t>(Hash::compute(get_stable_name(text)));
  }
  return entry->second;
}

PageWeight PageWeightCalculator::compute_weight(const InternedDetails& details) {
  constexpr std::size_t k_max_file_count = 10;
  constexpr float k_resolution_bytes = 100;  // So that a snapshot can compress sizes that differ only by headers.
  PageWeight weight;
  auto& files = weight.first_party_files;
  std::vector<std::uint32_t> ambiguous_hashes;
  for (const auto& request : details.request_bytes) {
    const float bytes = std::round(request.amount / k_resolution_bytes) * k_resolution_bytes;
    const auto name_hash = find_name_hash(request.name);
    if (!name_hash) {
      weight.third_party_bytes += bytes;
    } else if (std::ranges::contains(files, *name_hash, &PageWeight::File::name_hash)) {
      ambiguous_hashes.push_back(*name_hash);
    } else {
      files.push_back({.name_hash = *name_hash, .bytes = bytes});
    }
  }
  // Files that differ only by a number or a hash, such as a gallery's pictures, cannot be told apart between builds.
  std::erase_if(files,
                [&](const PageWeight::File& file) { return std::ranges::contains(ambiguous_hashes, file.name_hash); });
  files.resize(std::min(files.size(), k_max_file_count));
  return weight;
}

}  // namespace tidemark
