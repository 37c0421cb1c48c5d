#include "measure/collector.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "ingest/file_reader.h"
#include "labeling/build_boundaries.h"
#include "util/environment.h"
#include "util/files.h"
#include "util/log.h"
#include "util/process.h"

namespace tidemark {
namespace {

namespace fs = std::filesystem;

constexpr int k_default_run_count = 3;
constexpr std::string_view k_lhci_preload =
#include "lhci_preload.cjs.inc"
    ;

std::set<fs::path> list_files_below(const fs::path& directory) {
  std::set<fs::path> files;
  std::error_code absent;
  for (const auto& entry : fs::recursive_directory_iterator(directory, absent)) {
    if (entry.is_regular_file()) files.insert(entry.path());
  }
  return files;
}

// Lighthouse CI can write only into .lighthouseci in its working directory. This restores that directory's content.
class LhciDirectory {
 public:
  explicit LhciDirectory(const fs::path& checkout) : path_(checkout / ".lighthouseci") {}
  LhciDirectory(const LhciDirectory&) = delete;
  LhciDirectory& operator=(const LhciDirectory&) = delete;
  ~LhciDirectory() {
    std::error_code ignored;
    for (const fs::path& file : list_new_files()) fs::remove(file, ignored);
    if (!has_existed_) fs::remove(path_, ignored);
  }

  [[nodiscard]] std::set<fs::path> list_new_files() const {
    auto files = list_files_below(path_);
    std::erase_if(files, [&](const fs::path& file) { return old_files_.contains(file); });
    return files;
  }

 private:
  fs::path path_;
  bool has_existed_ = fs::exists(path_);
  std::set<fs::path> old_files_ = list_files_below(path_);
};

// The tools are the candidate's, also for control runs. A monorepo hoists them to an ancestor directory.
std::string create_search_path(const Git& git) {
  std::string search_path;
  for (const fs::path& directory : list_directories_up_to(git.get_directory(), git.get_root()))
    search_path.append((directory / "node_modules/.bin").string()) += ':';
  return search_path + get_environment_variable("PATH");
}

int run_lhci(const Git& git, const CollectRequest& request, Command command, const fs::path& output_directory) {
  const TemporaryDirectory script_directory;
  const fs::path preload = script_directory.get_path() / "preload.cjs";
  write_file(preload, k_lhci_preload);
  command.variables["NODE_OPTIONS"] =
      fmt::format("{} --require {}", get_environment_variable("NODE_OPTIONS"), nlohmann::json(preload.string()).dump());
  // LHCI_COLLECT__SETTINGS__* would replace all of the user's settings.
  if (request.form_factor == FormFactor::desktop) command.variables["LHCI_SETTINGS__PRESET"] = "desktop";

  command.arguments = {"sh", "-c", R"(exec lhci "$@")", "sh", "collect", "--additive"};
  const std::string chosen_configuration = get_environment_variable("LHCI_CONFIG");
  const fs::path configuration = chosen_configuration.empty() ? find_lhci_configuration(git.get_directory())
                                                              : git.get_directory() / chosen_configuration;
  if (!configuration.empty()) command.arguments.push_back("--config=" + configuration.string());
  if (request.run_count != 0) command.arguments.push_back(fmt::format("--numberOfRuns={}", request.run_count));
  for (const std::string& url : request.urls) command.arguments.push_back("--url=" + url);

  const LhciDirectory lhci_directory(request.directory);
  const int exit_code = run_process(command).exit_code;
  for (const fs::path& file : lhci_directory.list_new_files()) {
    if (file.extension() == ".json") fs::copy(file, output_directory);
  }
  return exit_code;
}

}  // namespace

fs::path find_lhci_configuration(const fs::path& directory) {
  for (const char* extension : {"cjs", "mjs", "js", "json", "yml", "yaml"}) {
    for (const char* prefix : {".", ""}) {
      if (fs::path file = directory / fmt::format("{}lighthouserc.{}", prefix, extension); fs::exists(file))
        return file;
    }
  }
  return {};
}

void collect_reports(const Project& project, const CollectRequest& request, const fs::path& report_directory) {
  const std::string& collect_command = project.settings.measure.collect_command;
  const TemporaryDirectory output;
  const Command command{
      .arguments = {"sh", "-c", collect_command},
      .directory = request.directory,
      .variables = {{"PATH", create_search_path(project.git)},
                    {"TIDEMARK_OUTPUT_DIRECTORY", output.get_path()},
                    {"TIDEMARK_RUN_COUNT",
                     std::to_string(request.run_count == 0 ? k_default_run_count : request.run_count)},
                    {"TIDEMARK_URLS", fmt::to_string(fmt::join(request.urls, "\n"))},
                    {"TIDEMARK_FORM_FACTOR", request.form_factor ? std::string(get_name(*request.form_factor)) : ""},
                    {"TIDEMARK_CHECKOUT", project.git.get_directory()}},
      .shows_output = true};
  const int exit_code = collect_command.empty() ? run_lhci(project.git, request, command, output.get_path())
                                                : run_process(command).exit_code;
  auto files = list_files_below(output.get_path());
  // The base commit may lack the command, which only prevents control runs.
  if (exit_code == k_command_not_found && files.empty() && request.directory == project.git.get_directory()) {
    throw Error("cannot run {}", collect_command.empty() ? "lhci; install it with `npm install --save-dev @lhci/cli`"
                                                         : "the collect command, which was not found");
  }
  if (exit_code != 0) log("the collect command exited with code {}", exit_code);

  fs::create_directories(report_directory);
  auto index = std::ranges::distance(fs::directory_iterator(report_directory));
  for (const fs::path& file : files) {
    const std::string name = file.filename();
    const auto json_sibling = get_json_sibling_name(name);
    if (!is_candidate_file(name) || name == k_manifest_name || name == k_done_name ||
        (json_sibling && files.contains(file.parent_path() / *json_sibling)))
      continue;
    fs::rename(file, report_directory / fmt::format("{:04}-{}", ++index, name));
  }
}

JobFile parse_reports(const fs::path& report_directory, const Limits& limits) {
  JobFile job_file;
  std::set<std::int64_t> identities;
  for (const fs::path& path : list_files_below(report_directory)) {
    ParsedFile file{.name = escape_bytes(path.filename().string())};
    BlockedSince blocked;
    read_and_parse_file(path, limits, blocked, file);
    for (ArtifactContent& content : file.contents) {
      if (is_bad(content.status))
        job_file.bad_files.push_back({join_path(file.name, content.member), content.status, content.reason});
      for (Run& run : content.runs) {
        run.time = validate_timestamp(run.time, now()).value_or(now());
        if (identities.insert(run.identity).second) job_file.runs.push_back(std::move(run));
      }
    }
  }
  return job_file;
}

}  // namespace tidemark
