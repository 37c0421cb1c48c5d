#include "cli/common.h"

#include <re2/re2.h>
#include <unistd.h>

#include <cstdio>

#include "model/commit.h"
#include "parsers/page_pattern.h"
#include "util/files.h"
#include "util/log.h"

namespace tidemark {
namespace {

constexpr const char* k_clear_line = "\r\x1b[K";

// Bad settings must not leave a new, empty database behind.
const std::string& validate_settings_file(const Arguments& arguments) {
  if (!arguments.settings.file.empty()) load_settings("", arguments.settings);
  return arguments.database;
}

}  // namespace

JobOptions Arguments::get_job_options() const {
  JobOptions all{labels};
  for (const std::string& list : bases) {
    if (trim(list).empty()) throw Error("--base: it is empty; is a variable not set?");
    for (const auto sha : split(list, ", \r\n")) {
      if (!is_sha(sha)) throw Error("--base: '{}' is not a commit's SHA; leave it out, and git finds the base", sha);
      all.metadata.ancestors.push_back(to_lower_case(sha));
    }
  }
  for (std::string list : pages) {
    // A comma can also be a part of a URL.
    static const re2::RE2 k_separator(R"((?:,\s*|\s+)(/|https?://))");
    re2::RE2::GlobalReplace(&list, k_separator, "\n\\1");
    if (trim(list).empty()) throw Error("--pages: it is empty; is a variable not set?");
    for (const auto typed : split(list, "\n")) {
      const auto pattern = parse_page_pattern(escape_bytes(typed));
      if (!pattern) throw Error("--pages: '{}' is neither a URL nor a path such as /cart or /blog/*", typed);
      all.metadata.pages.push_back(*pattern);
    }
  }
  return all;
}

OpenDatabase::OpenDatabase(const Arguments& arguments, storage::Access access)
    : db(validate_settings_file(arguments), access) {
  if (db.is_new()) {
    log("made a new database at {}", db.get_path());
    materializer.change_settings(arguments.settings);
  } else if (!arguments.settings.file.empty() && arguments.settings.overrides.empty()) {
    const Settings options = load_settings("", arguments.settings);
    if (options.gate != materializer.get_settings().gate ||
        options.assignment != materializer.get_settings().assignment) {
      log("the settings saved in the database count, not {}; `ingest` and `watch` save new ones",
          arguments.settings.file);
    }
  }
}

void synchronize_if_absent(OpenDatabase& opened, const BuildQuery& build) {
  if (!find_matching_builds(opened.db, build).empty()) return;
  Progress progress;
  IngestSynchronizer(opened.materializer, SteadyClock::now() + std::chrono::minutes(1), progress.create_read_callback())
      .sync_drop_directory(RequestType::scan);
}

void print(const std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw Error("cannot write the result: {}", describe_errno());
  }
}

Time parse_time_option(std::string_view flag, const std::string& text) {
  const bool is_number = parse_number(text).has_value();
  if (const auto ago = parse_duration(text); ago && !is_number) return now() - *ago;
  // A small bare number could be days as well as seconds.
  if (const auto time = parse_time(text); time && (!is_number || text.size() >= 8)) return *time;
  throw Error("{}: '{}' is neither a date such as 2027-01-02 nor a time span such as 7d", flag, text);
}

std::vector<PageHistory> read_history(const std::string& file) {
  std::string text = read_file(file == "-" ? "/dev/stdin" : file);
  try {
    return parse_history(std::move(text));
  } catch (const Error& error) {
    throw Error("{}: {}", file, error.what());
  }
}

void Progress::clear() {
  if (std::exchange(is_shown_, false)) std::fputs(k_clear_line, stderr);
}

void Progress::show(const std::string& text) {
  if (SteadyClock::now() < next_ || isatty(STDERR_FILENO) == 0) return;
  next_ = SteadyClock::now() + std::chrono::milliseconds(100);
  is_shown_ = true;
  std::fputs((k_clear_line + escape_control_characters(text)).c_str(), stderr);
}

std::jthread show_while_busy(std::string what) {
  return std::jthread([what = std::move(what)](const std::stop_token& stop) {
    Progress progress;
    for (const Time started = now(); sleep_unless_stopped(stop, std::chrono::milliseconds(200));) {
      progress.show(fmt::format("{}: {}", what, format_duration(now() - started)));
    }
  });
}

ReadProgress Progress::create_read_callback() {
  return [this](std::int64_t files) { show(fmt::format("reading: {} so far", format_count(files, "file"))); };
}

}  // namespace tidemark
