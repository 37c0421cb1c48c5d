#include "commands/import.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "ingest/recorder.h"
#include "labeling/labeler.h"
#include "model/commit.h"
#include "parsers/url.h"
#include "storage/meta.h"
#include "util/hash.h"
#include "util/text.h"

namespace tidemark {
namespace {

using LhciBuild = storage::LhciDatabase::Build;

// A fixed root rather than the file's path, so that importing a later copy adds only its new builds.
constexpr const char* k_root = "lighthouse-ci:";

Manifest create_manifest(const LhciBuild& build, const Limits& limits) {
  const auto label = [&](std::string_view text) { return escape_bytes(truncate_utf8(trim(text), limits.label_bytes)); };
  Manifest manifest{.sha = label(build.sha),
                    .branch = trim(build.branch).empty() ? "(none)" : label(build.branch),
                    .project = label(build.project),
                    .id = label(build.id),
                    .url = clean_url(label(build.url)),
                    .time = parse_time(build.time)};
  if (is_sha(build.ancestor)) manifest.metadata = truncate_job_metadata({.ancestors = {to_lower_case(build.ancestor)}});
  return manifest;
}

// Stores the build as a directory with a build.json, its reports and a `done` marker. Returns the number of new
// reports.
std::int64_t import_build(Materializer& materializer, const Root& root, storage::LhciDatabase& file,
                          const LhciBuild& build) {
  storage::Database& db = materializer.get_db();
  const Limits& limits = materializer.get_settings().limits;
  const std::string directory = escape_bytes(build.id);
  const std::int64_t stat_hash = Hash::compute(build.id);
  const auto done = storage::find_artifact(db, storage::find_directory(db, root.id, directory).id, k_done_name);
  if (done && root.has_read(done->stat_hash, done->overrides_hash, stat_hash)) return 0;

  const auto reports = file.load_reports(build);
  materializer.write([&] {
    Recorder recorder(materializer, root);
    const auto add = [&](std::string_view name, ArtifactContents contents) {
      recorder.add_file({directory, std::string(name), stat_hash, std::move(contents)}, [&] { return stat_hash; });
    };
    add(k_manifest_name, {ArtifactContent{.manifest = create_manifest(build, limits)}});
    for (const auto& report : reports) {
      const std::string name = escape_bytes(report.id) + ".json";
      add(name, parse_artifact(*file.open(report), name, limits));
    }
    add(k_done_name, {ArtifactContent{.is_done_marker = true}});
    recorder.finish();
  });
  return std::ssize(reports);
}

}  // namespace

ImportResult import_lhci(Materializer& materializer, storage::LhciDatabase& file, const std::string& project,
                         const std::function<void(std::size_t, std::size_t)>& progress) {
  storage::Database& db = materializer.get_db();
  if (storage::k_is_snapshot.get(db)) throw Error("{} is a baseline copy; import into its source", db.get_path());
  const auto builds = file.load_builds();
  const Labeler labeler(materializer.get_settings().assignment);
  ImportResult imported;
  for (const LhciBuild& build : builds) {
    ++(build.is_sealed ? imported.build_count : imported.unfinished_build_count);
    imported.projects.insert(escape_bytes(build.project));
    if (!build.base_branch.empty() && !labeler.is_base(build.base_branch))
      imported.unknown_base_branches.insert(escape_bytes(build.base_branch));
    imported.last_time = std::max(imported.last_time, parse_time(build.time).value_or(Time()));
  }
  if (!project.empty() && imported.projects.size() > 1)
    throw Error("--project renames a file's only project, and this one has several");
  if (!project.empty()) imported.projects = {project};

  const RunNumber last_run = storage::k_last_run.get(db);
  const Time started = materializer.now();
  const Root root = open_root(materializer, k_root, {.project = project});
  for (std::size_t i = 0; i < builds.size(); ++i) {
    progress(i, builds.size());
    if (builds[i].is_sealed) imported.new_report_count += import_build(materializer, root, file, builds[i]);
  }
  materializer.catch_up();
  imported.statistics = load_ingest_statistics(db, last_run, started);
  return imported;
}

}  // namespace tidemark
