#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "model/label.h"
#include "settings/settings.h"

namespace re2 {
class RE2;
}

namespace tidemark {

// All inputs from which a run's label is resolved.
struct LabelSources {
  std::string directory;
  LabelOverrides overrides;
  Manifest manifest;  // Default-constructed if there is no build.json.
  std::string manifest_directory;
};

// Returns a hash that is equal for all builds with the same label.
std::int64_t compute_label_key(const Label& label);

bool contains_date(std::string_view directory);

class Labeler {
 public:
  explicit Labeler(const AssignmentSettings& settings);

  [[nodiscard]] Label resolve_label(const LabelSources& sources) const;
  [[nodiscard]] bool is_base(std::string_view branch) const;

  // Returns the name for a pull request or a tag, which is never a base branch: "main" gives "pull/main".
  [[nodiscard]] std::string get_non_base_name(const std::string& branch) const {
    return is_base(branch) ? "pull/" + branch : branch;
  }

 private:
  void apply_layout(const std::string& directory, Label& label) const;
  void apply_commit_directory(std::string_view directory, Label& label) const;
  void apply_plain_directory(std::string_view directory, Label& label) const;

  std::vector<std::string> base_branches_;
  std::shared_ptr<const re2::RE2> layout_;
};

}  // namespace tidemark
