#include "materialize/build_queue.h"

#include <ranges>
#include <utility>

#include "storage/builds.h"

namespace tidemark {

BuildQueue::BuildQueue(storage::Database& db, std::string project, History history, SortKey begin)
    : db_(db), project_(std::move(project)), history_(history), unread_position_(std::move(begin)) {}

std::optional<Build> BuildQueue::pop() {
  constexpr int k_batch_size = 64;
  if (builds_.empty() && unread_position_) {
    auto batch = storage::load_builds_from_position(db_, project_, history_, *unread_position_, k_batch_size);
    unread_position_ = batch.size() == k_batch_size ? std::optional(batch.back().position.next()) : std::nullopt;
    builds_.append_range(batch | std::views::as_rvalue);
  }
  if (builds_.empty()) return std::nullopt;
  Build build = std::move(builds_.front());
  builds_.pop_front();
  return build;
}

}  // namespace tidemark
