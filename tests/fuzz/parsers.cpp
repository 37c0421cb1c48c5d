// A libFuzzer target: any bytes, under any kind of name, must give a result and nothing worse.

#include <cstdint>
#include <cstdlib>

#include "parsers/artifact.h"
#include "parsers/history_file.h"
#include "parsers/job_file.h"
#include "util/error.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer looks for this name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace tidemark;
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  const Limits limits{.report_bytes = 1'000'000, .archive_bytes = 4'000'000, .archive_members = 1000};
  for (const char* name : {"result.json", "build.json", "job.tidemark.json"}) {
    MemoryStream stream(bytes);
    for (const ArtifactContent& content : parse_artifact(stream, name, limits)) {
      const bool is_usable = content.status == ArtifactStatus::ingested;
      if (!is_usable && (!content.runs.empty() || content.reason.empty())) std::abort();
      if (content.runs.empty()) continue;
      // A job file must be able to hold every run that a parser returns.
      const std::string job_file = serialize_job_file({.runs = content.runs});
      MemoryStream job_stream(job_file);
      const auto members = parse_artifact(job_stream, "job.tidemark.json.gz", Limits());
      if (members.size() < 2 || members[1].runs.size() != content.runs.size()) std::abort();
    }
  }
  try {
    parse_history(std::string(bytes));
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
