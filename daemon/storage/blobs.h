#pragma once

// Values that no query inspects are stored as one blob each.

#include <string>
#include <tuple>

#include "model/details.h"
#include "storage/cursor.h"

namespace tidemark::storage {

// For derived rows, whose layout may change with k_rules_version. blobs.cpp instantiates them for each type.
template <class T>
Blob serialize_blob(const T& value);

template <class T>
T deserialize_blob(const Blob& blob);

// A run's details are a fact, so every version that was ever stored stays readable.
struct StoredDetails {
  int version = 0;
  Blob blob;

  auto tie_columns(this auto& x) { return std::tie(x.version, x.blob); }
};

StoredDetails serialize_run_details(const InternedDetails& details);
InternedDetails deserialize_run_details(const StoredDetails& stored);

}  // namespace tidemark::storage
