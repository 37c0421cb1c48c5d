#include "history/job_loader.h"
#include "measure/backend.h"
#include "report/render.h"
#include "storage/meta.h"
#include "storage/runs.h"
#include "util/files.h"

namespace tidemark {
namespace {

class SnapshotBackend final : public Backend {
 public:
  SnapshotBackend(const Project& project, std::string_view content)
      : project_(project), db_(write_database(content), storage::Access::write) {}

  void submit(const Attempt& attempt) override {
    const StoreEntry entry{.name = create_job_file_name(attempt.job_file, attempt.is_base)};
    JobLoader(materializer_).load_job_file(entry, serialize_job_file(attempt.job_file));
    materializer_.catch_up();
  }

  GateOutput gate(Style style) override {
    const BuildId id = storage::find_build_of_run(db_, storage::k_last_run.get(db_));
    const GateResult result = gate_local_build(project_, materializer_, storage::find_build(db_, id).value());
    return {result.get_exit_code(), render(result, style)};
  }

  std::string load_status() override {
    throw Error("this needs the daemon's whole history; name its drop directory as the store, and pass --save");
  }

 private:
  [[nodiscard]] std::string write_database(std::string_view content) const {
    const auto path = directory_.get_path() / "baseline.db";
    write_file(path, content);
    return path;
  }

  const Project& project_;
  TemporaryDirectory directory_;
  storage::Database db_;
  Materializer materializer_{db_};
};

}  // namespace

std::unique_ptr<Backend> open_snapshot_backend(const Project& project, std::string_view content) {
  return std::make_unique<SnapshotBackend>(project, content);
}

}  // namespace tidemark
