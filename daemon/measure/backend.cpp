#include "measure/backend.h"

#include "commands/gate.h"
#include "util/process.h"

namespace tidemark {

std::unique_ptr<Backend> open_backend(const Project& project, const Manifest& manifest, bool is_base) {
  const StoreLocation& store = project.store;
  if (store.kind == StoreLocation::Kind::daemon) return open_daemon_backend(project);
  if (store.kind != StoreLocation::Kind::snapshot_url) return open_store_backend(project, manifest, is_base);
  if (is_base && project.saves_results)
    throw Error("{} is read-only, so a build of the base branch would be lost; name the daemon's store", store.name);
  return open_snapshot_backend(project, run_or_throw({.arguments = {"curl", "--fail", "--silent", "--show-error",
                                                                    "--location", "--retry", "2", "--url", store.path}},
                                                     "download " + store.name));
}

GateResult gate_local_build(const Project& project, Materializer& materializer, const Build& build) {
  return run_gate(materializer, {.target = build.name, .form_factor = project.options.form_factor}, {});
}

}  // namespace tidemark
