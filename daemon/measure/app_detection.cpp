#include "measure/app_detection.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "util/error.h"
#include "util/files.h"
#include "util/text.h"

namespace tidemark {
namespace {

struct PackageManager {
  std::string_view name, lockfile, bootstrap_command, install_command, tidemark_command;
};

// Without --no, npx would download a package of that name if it is not installed.
constexpr auto k_package_managers = std::to_array<PackageManager>(
    {{"pnpm", "pnpm-lock.yaml", "npm install --global pnpm", "pnpm install --frozen-lockfile", "pnpm exec tidemark"},
     {"yarn", "yarn.lock", "npm install --global --force corepack", "yarn install", "yarn tidemark"},
     {"bun", "bun.lock", "npm install --global bun", "bun install --frozen-lockfile", "bun run tidemark"},
     {"bun", "bun.lockb", "npm install --global bun", "bun install --frozen-lockfile", "bun run tidemark"},
     {"npm", "package-lock.json", "", "npm ci", "npx --no -- tidemark"},
     {"npm", "package.json", "", "npm install", "npx --no -- tidemark"}});

struct Framework {
  std::string_view dependency, output_directory, server_script, server_url;
};

// A framework precedes the bundler that it uses.
constexpr auto k_frameworks = std::to_array<Framework>({{"next", "", "start", "http://localhost:3000/"},
                                                        {"nuxt", "", "preview", "http://localhost:3000/"},
                                                        {"@sveltejs/kit", "", "preview", "http://localhost:4173/"},
                                                        {"@react-router/serve", "", "start", "http://localhost:3000/"},
                                                        {"gatsby", "public", "", ""},
                                                        {"react-scripts", "build", "", ""},
                                                        {"@docusaurus/core", "build", "", ""},
                                                        {"@11ty/eleventy", "_site", "", ""}});

// Returns the package manager, and the directory of its lockfile.
std::pair<PackageManager, std::filesystem::path> find_package_manager(const Git& git) {
  for (const auto& directory : list_directories_up_to(git.get_directory(), git.get_root())) {
    for (const PackageManager& manager : std::span(k_package_managers).first(k_package_managers.size() - 1)) {
      if (std::filesystem::exists(directory / manager.lockfile)) return {manager, directory};
    }
  }
  return {k_package_managers.back(), git.get_directory()};
}

// Returns the first group of `pattern` in the first file of `directory` whose name starts with `prefix`, or "".
std::string search_configuration(const std::filesystem::path& directory, std::string_view prefix, const char* pattern) {
  std::string value;
  for (const auto& entry : std::filesystem::directory_iterator(directory)) {
    if (entry.is_regular_file() && entry.path().filename().string().starts_with(prefix) &&
        re2::RE2::PartialMatch(read_file(entry.path()), pattern, &value))
      break;
  }
  return value;
}

std::string find_output_directory(const std::filesystem::path& directory, const std::string& package_name) {
  for (const char* prefix : {"vite.config.", "astro.config."}) {
    const std::string configured = search_configuration(directory, prefix, R"(outDir\s*:\s*['"`]([^'"`]+))");
    if (!configured.empty()) return configured;
  }
  if (std::filesystem::exists(directory / "angular.json")) return fmt::format("dist/{}/browser", package_name);
  for (const char* name : {"dist", "build", "out"}) {
    if (std::filesystem::exists(directory / name / "index.html")) return name;
  }
  return "dist";
}

}  // namespace

AppSetup detect_app_setup(const Git& git) {
  const std::filesystem::path& directory = git.get_directory();
  if (!std::filesystem::exists(directory / "package.json"))
    throw Error("there is no package.json in {}; run this in the directory of the app", directory.string());
  const auto package = nlohmann::json::parse(strip_bom(read_file(directory / "package.json")), nullptr, false);
  if (!package.is_object()) throw Error("package.json is not a JSON object");
  const auto has_entry = [&](const char* table, std::string_view name) {
    return package.contains(table) && package[table].contains(name);
  };

  const auto [manager, lockfile_directory] = find_package_manager(git);
  AppSetup setup{.package_manager = std::string(manager.name),
                 .bootstrap_command = std::string(manager.bootstrap_command),
                 .build_command = std::string(manager.install_command),
                 .tidemark_command = std::string(manager.tidemark_command)};
  if (lockfile_directory != directory) {
    setup.build_command =
        fmt::format("(cd {} && {})", lockfile_directory.lexically_relative(directory).string(), setup.build_command);
  }
  const bool has_build = has_entry("scripts", "build");
  if (has_build) setup.build_command += fmt::format(" && {} run build", manager.name);

  const auto* framework = std::ranges::find_if(k_frameworks, [&](const Framework& known) {
    return has_entry("dependencies", known.dependency) || has_entry("devDependencies", known.dependency);
  });
  if (!search_configuration(directory, "next.config.", R"(output\s*:\s*['"`](export))").empty()) {
    setup.output_directory = "out";
  } else if (framework == k_frameworks.end()) {
    const bool has_name = package.contains("name") && package["name"].is_string();
    const bool is_unbuilt = !has_build && std::filesystem::exists(directory / "index.html");
    setup.output_directory =
        is_unbuilt ? "." : find_output_directory(directory, has_name ? package["name"].get<std::string>() : "");
  } else if (framework->server_script.empty()) {
    setup.output_directory = framework->output_directory;
  } else {
    setup.server_command = fmt::format("{} run {}", manager.name, framework->server_script);
    setup.server_url = framework->server_url;
  }
  return setup;
}

}  // namespace tidemark
