#include "site/gate_files.h"

#include <set>
#include <string>

#include "history/export.h"
#include "materialize/upload_labeler.h"
#include "model/commit.h"
#include "report/phrases.h"
#include "storage/builds.h"
#include "util/hash.h"

namespace tidemark {

void write_gate_files(const Materializer& materializer, const std::filesystem::path& directory,
                      Fingerprints& previous_fingerprints) {
  constexpr int k_builds_with_verdicts = 100;
  storage::Database& db = materializer.get_db();
  SiteOutput output(db, directory, {"verdicts"}, previous_fingerprints);
  db.read([&] {
    const auto drift = storage::load_drift(db);
    Hash common;
    common.add(materializer.get_settings().toml);
    for (const auto& row : drift) common.add(row.series.id, row.metric, row.since, row.from, row.to);
    std::set<std::string> published;
    const auto publish = [&](const std::string& name, const ProjectBuilds& builds, std::int64_t fingerprint) {
      const std::string path = "verdicts/" + name + ".json";
      if (!published.insert(name).second || output.is_current(path, fingerprint)) return;
      GateResult result = load_combined_gate_result(db, builds, drift);
      result.is_settled = is_settled(materializer, *result.build);
      // Text that a rewrite rule removes is never published.
      result.retry_urls = list_suspect_pages(result);
      for (GateResult& other : result.other_projects) other.retry_urls = list_suspect_pages(other);
      output.write(path, render(result, {Format::json}));
    };
    for (const std::string& project : storage::list_projects(db)) {
      for (const Build& build : storage::load_latest_builds(db, project, k_builds_with_verdicts)) {
        const auto attempts = has_commit(build) ? storage::load_builds_of_commit(db, *build.sha) : std::vector{build};
        Hash fingerprint = common;
        for (const Build& attempt : attempts)
          fingerprint.add(storage::compute_build_digest(db, attempt), is_settled(materializer, attempt));
        publish(build.name, {{build.project, {build}}}, fingerprint.value());
        if (has_commit(build)) publish(*build.sha, select_deciding_builds(attempts), fingerprint.value());
      }
    }
  });
  output.finish();
  export_snapshot(materializer, directory / "baseline.db");
}

}  // namespace tidemark
