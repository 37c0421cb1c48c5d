#include <optional>
#include <string>
#include <tuple>

#include "catch.h"
#include "storage/blobs.h"
#include "storage/builds.h"
#include "storage/format.h"
#include "storage/meta.h"
#include "storage/uploads.h"

namespace tidemark::storage {
namespace {

TEST_CASE("an exception rolls a write transaction back") {
  Database db("", Access::create);
  db.write([&] { k_last_run.set(db, 1); });
  const auto write_and_throw = [&] {
    k_last_run.set(db, 2);
    throw Error("interrupted");
  };
  CHECK_THROWS_WITH(db.write(write_and_throw), "interrupted");
  CHECK(k_last_run.get(db) == 1);
}

TEST_CASE("values keep their types through SQL, and NULL differs from zero") {
  Database db("", Access::create);
  using Row = std::tuple<std::string, std::optional<double>, std::optional<double>, Status, Time, Blob>;
  const Row row{"'; DROP TABLE _run; --",      std::nullopt, 0.0, Status::suspect, *parse_time("2024-02-29"),
                Blob{std::string("\0\xff", 2)}};
  CHECK(db.find_first<Row>("SELECT ?, ?, ?, ?, ?, ?", row) == row);
  CHECK_THROWS_AS(db.find_first<Status>("SELECT 'no such status'"), CorruptDatabase);
}

TEST_CASE("sort keys have the same order in SQL as in C++") {
  Database db("", Access::create);
  const Time time = *parse_time("2024-01-01");
  const std::vector keys = {SortKey(),
                            SortKey::create(time),
                            SortKey::create(time).next(),
                            SortKey::create(time).append(255),
                            SortKey::create(time).append(256),
                            SortKey::create_after(time),
                            SortKey::end()};
  for (std::size_t index = 1; index < keys.size(); ++index) {
    CHECK(keys[index - 1] < keys[index]);
    CHECK(db.load_or_default<bool>("SELECT ? < ?", keys[index - 1], keys[index]));
  }
}

TEST_CASE("a build is read back as it was saved, and found by any prefix of its SHA") {
  Database db("", Access::create);
  Build build{.id = BuildId{7}, .label_key = -3, .name = "9fceb02-aaaaaaaa", .sha = "9fceb02d0ae5"};
  build.is_from_snapshot = true;
  build.base_time = *parse_time("2024-01-01");
  build.run_count = 5;
  save_build(db, build);
  CHECK(find_build(db, build.id) == build);
  CHECK(load_builds_of_commit(db, "9fceb02").size() == 1);
  CHECK(load_builds_of_commit(db, "9fceb02d0ae598e9").size() == 1);
  CHECK(load_builds_of_commit(db, "9fceb02d1").empty());
}

TEST_CASE("a directory's uploads exclude those of a sibling with the same prefix") {
  Database db("", Access::create);
  for (const char* directory : {"main", "main/abc", "main-old", "main.x", "main0"})
    save_upload(db, {.directory = directory});
  std::vector<std::string> directories;
  for (const Upload& upload : load_uploads_within(db, RootId::none, "main")) directories.push_back(upload.directory);
  CHECK(directories == std::vector<std::string>{"main", "main/abc"});
}

TEST_CASE("the nearest build.json at or above a directory is active") {
  Database db("", Access::create);
  const ManifestId outer = activate_manifest(db, RootId::none, ArtifactId{1}, {.directory = "a"});
  const ManifestId inner = activate_manifest(db, RootId::none, ArtifactId{2}, {.directory = "a/b"});
  CHECK(find_active_manifest(db, RootId::none, "a/b/c") == inner);
  CHECK(find_active_manifest(db, RootId::none, "a/c") == outer);
  CHECK(find_active_manifest(db, RootId::none, "b") == ManifestId::none);
  deactivate_manifests(db, ArtifactId{2});
  CHECK(find_active_manifest(db, RootId::none, "a/b/c") == outer);
}

TEST_CASE("every truncation of a blob is reported as corruption") {
  const JobMetadata metadata{.ancestors = {"9fceb02"}, .accept_files = {{"a.toml", "reason = 'x'"}}};
  const Blob blob = serialize_blob(metadata);
  CHECK(deserialize_blob<JobMetadata>(blob) == metadata);
  for (std::size_t size = 0; size < blob.bytes.size(); ++size)
    CHECK_THROWS_AS(deserialize_blob<JobMetadata>(Blob{blob.bytes.substr(0, size)}), CorruptDatabase);
}

TEST_CASE("a database of other rules is outdated, and one of a later format is refused") {
  Database db("", Access::create);
  CHECK(inspect_format(db) == Format::current);
  k_rules.set(db, k_rules_version - 1);
  CHECK(inspect_format(db) == Format::outdated);
  db.run_script("PRAGMA user_version = 1000");
  CHECK_THROWS_WITH(inspect_format(db), create_substring_matcher("newer tidemark"));
}

}  // namespace
}  // namespace tidemark::storage
