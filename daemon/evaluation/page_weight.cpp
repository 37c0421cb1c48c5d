#include "evaluation/page_weight.h"

#include <algorithm>

namespace tidemark {

double compute_named_growth(const PageWeight& before, const PageWeight& after) {
  double growth = 0;
  for (const PageWeight::File& file : after.first_party_files) {
    const auto old_file = std::ranges::find(before.first_party_files, file.name_hash, &PageWeight::File::name_hash);
    if (old_file != before.first_party_files.end()) growth += file.bytes - old_file->bytes;
  }
  return growth;
}

double sum_named_bytes(const PageWeight& weight) {
  return std::ranges::fold_left(weight.first_party_files, 0.0,
                                [](double sum, const PageWeight::File& file) { return sum + file.bytes; });
}

}  // namespace tidemark
