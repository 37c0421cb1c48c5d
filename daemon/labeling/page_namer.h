#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "settings/settings.h"

namespace re2 {
class RE2;
}

namespace tidemark {

// Forms page names: the clean URL after the `pages.rewrite` rules, followed by the step name.
class PageNamer {
 public:
  explicit PageNamer(std::span<const Rewrite> rewrites);

  // `discriminators` are the stripped URL components to restore.
  [[nodiscard]] std::string get_page_name(const std::string& url, const std::string& step,
                                          std::string_view discriminators = {}) const;

  [[nodiscard]] bool has_rules() const { return !rules_.empty(); }

  // Applies the rules to every name in `run`, and records that in its rewrite_hash.
  void rewrite_run(Run& run) const;

  // Returns the namer for a run with `rewrite_hash`. If that is the hash of the first rules, it has only the later
  // ones.
  [[nodiscard]] PageNamer skip_applied_rules(std::int64_t rewrite_hash) const;

  // Applies the rewrite rules to the `name` of a resource that the page at `url` loaded.
  [[nodiscard]] std::string rewrite_resource_name(const std::string& url, const std::string& name) const;

  // Returns the rewritten `destination`, or "" if it differs from `url` only by scheme, "www." or a trailing slash. A
  // destination on the same host is reduced to its path, so that it is equal on every preview host.
  [[nodiscard]] std::string normalize_redirect(const std::string& url, const std::string& destination) const;

 private:
  [[nodiscard]] std::string rewrite(std::string url) const;

  struct CompiledRule {
    std::shared_ptr<const re2::RE2> pattern;
    std::string replacement;
    std::int64_t cumulative_hash = 0;  // Of this rule and those before it.
  };

  std::vector<CompiledRule> rules_;
};

// Returns true if `redirect`, a result of normalize_redirect(), is in another registrable domain than `page`.
bool leaves_site(std::string_view page, std::string_view redirect);

}  // namespace tidemark
