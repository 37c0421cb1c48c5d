#pragma once

// The stripped URL components that have occurred beside others in base builds, and the discriminators among them.

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "storage/database.h"
#include "storage/ids.h"

namespace tidemark::storage {

// Hash of a project and a page name without discriminators.
enum class CanonicalPageKey : std::int64_t {};

using PageComponent = std::pair<CanonicalPageKey, std::string>;

// Deletes and returns the build's candidates of `page`, or of all pages.
std::set<PageComponent> take_candidates(Database& db, BuildId build, std::optional<CanonicalPageKey> page = {});

// `commit` must be equal for the attempts of one commit.
void add_candidates(Database& db, BuildId build, std::int64_t commit, const std::set<PageComponent>& components);

// Returns true if two commits had `component` beside the same other component.
bool has_recurred_in_pair(Database& db, const PageComponent& component);

// Counts the commits that had `component`, up to `max_count`.
int count_commits_with(Database& db, const PageComponent& component, int max_count);

std::set<std::string, std::less<>> load_discriminators(Database& db, CanonicalPageKey page);

// Returns true if the flag changed; the page's runs are then marked stale.
bool set_discriminator(Database& db, const PageComponent& component, bool is_discriminator);

}  // namespace tidemark::storage
