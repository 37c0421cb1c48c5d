#pragma once

// Files that arrive without a disk.

#include <cstdint>
#include <cstdlib>
#include <string>

#include "catch.h"
#include "ingest/recorder.h"
#include "parsers/run.h"

namespace tidemark {

inline const Lab k_moto_g4{Tool::lighthouse, FormFactor::phone, "moto-g4", "simulate", 150, 1600, {}, 4};

// Stores it as a new version of a file in the drop directory, and derives nothing.
inline void store_file(Materializer& materializer, const std::string& directory, const std::string& name,
                       const ArtifactContent& content) {
  static std::int64_t versions = 0;
  const Root root = open_root(materializer, "/drop", {});
  materializer.write([&] {
    Recorder recorder(materializer, root);
    recorder.add_file({directory, name, ++versions, {content}}, [] { return 0; });
    recorder.finish();
  });
}

inline unsigned read_unsigned_variable(const char* name, unsigned default_value) {
  const char* value = std::getenv(name);
  return value == nullptr || *value == '\0' ? default_value : static_cast<unsigned>(std::stoul(value));
}

// TIDEMARK_SEEDS overrides `default_count`, and so does the sanitizer builds' TIDEMARK_DEFAULT_SEEDS.
inline unsigned get_seed_count(unsigned default_count) {
  return read_unsigned_variable("TIDEMARK_SEEDS", read_unsigned_variable("TIDEMARK_DEFAULT_SEEDS", default_count));
}

// A Catch2 generator. TIDEMARK_FIRST_SEED=44 TIDEMARK_SEEDS=1 repeats seed 44 alone.
inline auto generate_seeds(unsigned default_count) {
  const unsigned first_seed = read_unsigned_variable("TIDEMARK_FIRST_SEED", 0);
  return Catch::Generators::range(first_seed, first_seed + get_seed_count(default_count));
}

}  // namespace tidemark
