#include "history/stored_history.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "history/export.h"
#include "parsers/buffer.h"
#include "parsers/containers.h"
#include "storage/builds.h"
#include "storage/format.h"
#include "storage/meta.h"
#include "storage/verdicts.h"
#include "util/hash.h"
#include "util/log.h"

namespace tidemark {
namespace {

constexpr std::size_t k_files_per_snapshot = 25;
constexpr std::size_t k_kept_snapshot_count = 3;
constexpr auto k_branch_job_lifetime = std::chrono::days(90);

// A stored snapshot is gzip of the names of its job files, one on each line, a NUL, and a baseline snapshot.
constexpr char k_snapshot_separator = '\0';

}  // namespace

struct StoredHistory::Session {
  // `snapshot` is the content of a database, or empty.
  Session(std::string_view snapshot, const std::string& settings)
      : db(write_database(snapshot), storage::Access::create), materializer(save_settings(settings)) {}

  [[nodiscard]] std::string write_database(std::string_view content) const {
    const auto path = directory.get_path() / "history.db";
    if (!content.empty()) write_file(path, content);
    return path;
  }

  storage::Database& save_settings(const std::string& settings) {
    if (db.is_new()) storage::k_settings.set(db, settings);
    return db;
  }

  TemporaryDirectory directory;
  storage::Database db;
  Materializer materializer;
  JobLoader loader{materializer};
  std::set<std::string> loaded_names;
  std::size_t added_count = 0;  // How many of `added_files_` are loaded.
  RunNumber last_added_run = 0;

  std::string snapshot_name;  // Empty if it did not start from a snapshot.
  std::size_t snapshot_file_count = 0;
  RunNumber last_snapshot_run = 0;
  std::map<History, SortKey> snapshot_positions;  // Of its last builds.
};

StoredHistory::StoredHistory(FileStore& store, std::string project, std::string settings)
    : store_(store),
      project_(project.empty() ? std::string(k_default_project) : std::move(project)),
      settings_(std::move(settings)),
      settings_key_(
          fmt::format("{:016x}", static_cast<std::uint64_t>(Hash::compute(storage::k_rules_version, settings_)))) {}

StoredHistory::~StoredHistory() = default;

std::unique_ptr<StoredHistory::Session> StoredHistory::open_snapshot(const StoreEntry& snapshot) {
  const auto compressed = store_.read_files({&snapshot.name, 1}).front();
  if (!compressed) return nullptr;
  try {
    MemoryStream stream(*compressed);
    const std::string_view content = read_all(*gunzip(stream, [](std::size_t) {}), Limits().report_bytes);
    const std::size_t separator = content.find(k_snapshot_separator);
    if (separator == std::string_view::npos) throw Error("it holds no database");
    auto names = split(content.substr(0, separator), "\n") | std::ranges::to<std::set<std::string>>();
    // A job file that has been removed must not count through a snapshot.
    const auto is_included = [&](const StoreEntry& entry) { return names.contains(entry.name); };
    if (std::ranges::count_if(entries_, is_included) != std::ssize(names)) return nullptr;

    auto session = std::make_unique<Session>(content.substr(separator + 1), settings_);
    session->snapshot_name = snapshot.name;
    session->snapshot_file_count = names.size();
    session->loaded_names = std::move(names);
    session->last_snapshot_run = storage::k_last_run.get(session->db);
    for (const History history : {History::commits, History::scheduled}) {
      for (const Build& last : storage::load_last_measured_builds(session->db, project_, history, 1))
        session->snapshot_positions[history] = last.position;
    }
    return session;
  } catch (const std::runtime_error& error) {
    log("skipping {} in the store: {}", snapshot.name, error.what());
    return nullptr;
  }
}

void StoredHistory::load_new_files() {
  auto new_entries = entries_;
  std::erase_if(new_entries, [&](const StoreEntry& entry) {
    const auto is_same = [&](const auto& added) { return added.first.name == entry.name; };
    return entry.kind != StoreEntry::Kind::base_job || session_->loaded_names.contains(entry.name) ||
           rejected_names_.contains(entry.name) || std::ranges::any_of(added_files_, is_same);
  });
  session_->loaded_names.insert_range(session_->loader.load_entries(store_, new_entries));
  for (const StoreEntry& entry : new_entries) {
    if (!session_->loaded_names.contains(entry.name)) rejected_names_.insert(entry.name);
  }
  for (; session_->added_count < added_files_.size(); ++session_->added_count) {
    const auto& [entry, content] = added_files_[session_->added_count];
    if (!session_->loader.load_job_file(entry, content)) continue;
    session_->loaded_names.insert(entry.name);
    session_->last_added_run = storage::k_last_run.get(session_->db);
  }
  session_->materializer.catch_up();
}

// A snapshot cannot take a base build that precedes its own, or a branch whose base it no longer reaches.
bool StoredHistory::is_exact() const {
  if (session_->snapshot_name.empty()) return true;
  return std::ranges::none_of(storage::load_builds_changed_after(session_->db, session_->last_snapshot_run),
                              [&](const Build& build) {
                                return build.position < session_->snapshot_positions[build.history] ||
                                       std::ranges::any_of(
                                           storage::load_group_verdict(session_->db, build.id).errors,
                                           [](const EvaluationError& error) {
                                             return std::holds_alternative<errors::OlderThanSnapshot>(error);
                                           });
                              });
}

// Falls back to older snapshots, and finally to none, until the results are exact.
void StoredHistory::advance() {
  for (;;) {
    for (const StoreEntry& entry : entries_ | std::views::reverse) {
      if (!session_ && uses_snapshots_ && entry.kind == StoreEntry::Kind::snapshot && entry.key == settings_key_ &&
          rejected_names_.insert(entry.name).second)
        session_ = open_snapshot(entry);
    }
    if (!session_) session_ = std::make_unique<Session>("", settings_);
    load_new_files();
    if (is_exact()) return;
    session_.reset();
  }
}

void StoredHistory::fetch() {
  entries_ = list_store_entries(store_, project_);
  advance();
}

void StoredHistory::disable_snapshots() {
  uses_snapshots_ = false;
  if (session_ && !session_->snapshot_name.empty()) session_.reset();
}

void StoredHistory::add_job_file(const StoreEntry& entry, std::string content) {
  added_files_.emplace_back(entry, std::move(content));
  advance();
}

Build StoredHistory::get_added_build() const {
  return storage::find_build(session_->db, storage::find_build_of_run(session_->db, session_->last_added_run)).value();
}

Materializer& StoredHistory::get_materializer() const { return session_->materializer; }

StoreUpdate StoredHistory::create_maintenance_update() const {
  StoreUpdate update;
  if (session_->loaded_names.size() < session_->snapshot_file_count + k_files_per_snapshot) return update;
  const auto path = session_->directory.get_path() / "snapshot.db";
  export_snapshot(session_->materializer, path);
  update.added_files[create_snapshot_name(project_, settings_key_, now())] = compress_gzip(
      fmt::format("{}{}{}", fmt::join(session_->loaded_names, "\n"), k_snapshot_separator, read_file(path)));

  const std::string expiry_time = format_entry_time(now() - k_branch_job_lifetime);
  for (std::size_t snapshot_count = 1; const StoreEntry& entry : entries_ | std::views::reverse) {
    if ((entry.kind == StoreEntry::Kind::snapshot && ++snapshot_count > k_kept_snapshot_count) ||
        (entry.kind == StoreEntry::Kind::branch_job && entry.time < expiry_time))
      update.removed_names.push_back(entry.name);
  }
  return update;
}

}  // namespace tidemark
