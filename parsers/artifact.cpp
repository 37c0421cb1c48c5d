#include "parsers/artifact.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "parsers/buffer.h"
#include "parsers/containers.h"
#include "parsers/document.h"
#include "parsers/job_file.h"
#include "util/files.h"
#include "util/text.h"

namespace tidemark {
namespace {

// "results.tar.gz" gives "results". Returns std::nullopt if `name` has no archive extension.
std::optional<std::string_view> get_archive_stem(std::string_view name) {
  const std::string lower_name = to_lower_case(name);
  for (const std::string_view extension : {".tar.gz", ".tgz", ".tar", ".zip.gz", ".zip"}) {
    if (lower_name.ends_with(extension)) return name.substr(0, name.size() - extension.size());
  }
  return std::nullopt;
}

// Such a file may contain results, so it is rejected rather than ignored.
bool is_unsupported_container(std::string_view name) {
  static const re2::RE2 k_name(R"((?i)\.((json|jsonl|ndjson|html|tar)\.(xz|bz2|zst|br|lz4)|txz|tbz2|7z|rar)$)",
                               re2::RE2::Latin1);
  return !name.ends_with(".json") && re2::RE2::PartialMatch({name.data(), name.size()}, k_name);
}

void set_error(ArtifactContent& content, std::string_view name, const ArtifactError& cause) {
  content.status = cause.get_status();
  content.reason = cause.what();
  content.runs.clear();
  if (name != k_manifest_name) return;
  content.status = std::max(content.status, ArtifactStatus::incomplete);
  content.reason += "; the runs in its directory are held back until it can be read";
  content.manifest.emplace().readable = false;
}

class Unpacker {
 public:
  explicit Unpacker(const Limits& limits) : limits_(limits) {}

  ArtifactContents unpack(Stream& stream, std::string_view name) {
    ArtifactContent whole;
    packed_bytes_ = stream.size();
    read(stream, name, whole, 0);
    drop_bad_html_siblings();
    if (has_other_files_ && whole.status == ArtifactStatus::ingested) whole.reason = k_has_other_files_reason;
    const auto rank = [](const ArtifactContent& part) {
      return part.manifest ? 0 : 1 + static_cast<int>(part.is_done_marker);
    };
    std::ranges::stable_sort(members_, {}, rank);
    members_.insert(members_.begin(), std::move(whole));
    return std::move(members_);
  }

 private:
  void drop_bad_html_siblings() {
    std::set<std::string> valid_members;
    for (const ArtifactContent& member : members_) {
      if (!member.runs.empty()) valid_members.insert(member.member);
    }
    std::erase_if(members_, [&](const ArtifactContent& member) {
      return is_bad(member.status) && valid_members.contains(get_json_sibling_name(member.member).value_or(""));
    });
  }

  void read(Stream& stream, std::string_view name, ArtifactContent& content, std::uint64_t layers) {
    try {
      read_layer(stream, name, content, layers);
    } catch (const ArtifactError& cause) {
      if (const auto stem = get_archive_stem(name)) content.directory = join_path(content.directory, *stem);
      set_error(content, name, cause);
    }
  }

  void read_layer(Stream& stream, std::string_view name, ArtifactContent& content, std::uint64_t layers) {
    content.is_done_marker = name == k_done_name;
    if (content.is_done_marker) return;
    const Container container = detect_container(stream.peek());
    if (is_unsupported_container(name))
      throw ArtifactError::create_rejected("it is packed in a way that tidemark does not read; use gzip, zip or tar");
    if (container == Container::none) return read_document(stream, name, content);
    if (layers >= limits_.container_layers) {
      throw create_limit_error(limits_.container_layers, "layers of container", "container_layers");
    }
    if (stream.size() > limits_.archive_bytes)
      throw create_limit_error(limits_.archive_bytes, "bytes", "archive_bytes");
    if (container == Container::gzip)
      return read_layer(*gunzip(stream, create_byte_counter(layers)), name, content, layers + 1);

    const std::size_t members_before = members_.size();
    const auto directory =
        join_path(content.directory, get_archive_stem(name).value_or(name.substr(0, name.rfind('.'))));
    for_each_member(stream, create_byte_counter(layers), [&](const std::string& path, Stream* bytes) {
      if (++members_seen_ > limits_.archive_members) {
        throw create_limit_error(limits_.archive_members, "members", "archive_members");
      }
      if (bytes == nullptr) return;
      const std::size_t taken = members_.size();
      read_member(*bytes, escape_bytes(path), content.member, directory, layers + 1);
      has_other_files_ |= members_.size() == taken;
    });
    if (members_.size() == members_before) throw ArtifactError::create_ignored("the archive holds no results");
  }

  void read_member(Stream& stream, const std::string& path, const std::string& archive, const std::string& directory,
                   std::uint64_t layers) {
    auto parts = split(path, "/\\");  // Windows tools write backslashes.
    std::erase(parts, ".");
    if (parts.empty() || !is_candidate_file(parts.back())) return;
    if (stream.size() > limits_.archive_bytes)
      throw create_limit_error(limits_.archive_bytes, "bytes", "archive_bytes");
    const std::string_view name = parts.back();
    parts.pop_back();
    // A member whose path escapes the archive is treated as being at its root, and cannot supply labels.
    if (path.starts_with('/') || path.starts_with('\\') || std::ranges::contains(parts, "..")) {
      if (name == k_manifest_name || name == k_done_name || get_archive_stem(name)) return;
      parts.clear();
    }
    if (!std::ranges::all_of(parts, is_candidate_directory)) return;

    ArtifactContent member;
    member.member = join_path(archive, truncate_utf8(path, limits_.label_bytes));
    member.directory = directory;
    if (path.size() > limits_.label_bytes || parts.size() > limits_.directory_depth) {
      set_error(
          member, "",
          ArtifactError::create_rejected("its path is too long or deep (limits.label_bytes, limits.folder_depth)"));
    } else {
      for (const auto part : parts) member.directory = join_path(member.directory, part);
      read(stream, name, member, layers);
    }
    if (member.status != ArtifactStatus::ignored) members_.push_back(std::move(member));
  }

  // A job file with labels expands to a directory with a build.json, its runs and a `done` marker.
  void read_job_file(Stream& stream, std::string_view stem, const ArtifactContent& file) {
    JobFile job_file = parse_job_file(read_all(stream, limits_.report_bytes), limits_.label_bytes);
    check_label_sizes(job_file.runs);
    check_label_sizes(job_file.control_runs);
    const std::string directory = job_file.manifest ? join_path(file.directory, stem) : file.directory;
    const auto add_member = [&](std::string_view name, ArtifactContent member) {
      member.member = join_path(file.member, name);
      member.directory = directory;
      members_.push_back(std::move(member));
    };
    if (job_file.manifest) add_member(k_manifest_name, {.manifest = job_file.manifest});
    add_member("runs", {.runs = std::move(job_file.runs)});
    add_member("control_runs", {.runs = std::move(job_file.control_runs), .is_control = true});
    for (const BadFile& bad_file : job_file.bad_files)
      add_member(bad_file.path, {.status = bad_file.status, .reason = bad_file.reason});
    if (job_file.manifest) add_member(k_done_name, {.is_done_marker = true});
  }

  void read_document(Stream& stream, std::string_view name, ArtifactContent& content) {
    if (const auto stem = get_job_file_stem(name)) return read_job_file(stream, *stem, content);
    const auto head = stream.peek();
    if (name == k_manifest_name) {
      content.manifest = parse_manifest(read_all(stream, limits_.report_bytes), limits_.label_bytes);
      return;
    }
    if (is_trace_or_har(head)) throw ArtifactError::create_ignored("it is a trace, a DevTools log or a HAR");
    const auto text = trim(strip_bom(head));
    const bool is_text = text.starts_with('{') || text.starts_with('[') || text.starts_with('<');
    if (!is_text && (get_archive_stem(name) || (head.size() < 2 && to_lower_case(name).ends_with(".gz")))) {
      constexpr std::size_t k_tar_header_bytes = 512;
      if (head.size() < k_tar_header_bytes) throw ArtifactError::create_incomplete("the archive is cut short");
      if (head.find_first_not_of('\0') == std::string_view::npos)
        throw ArtifactError::create_ignored("the archive is empty");
      throw ArtifactError::create_rejected("the archive is corrupt; upload it again");
    }
    // A compressed log or script beside the results.
    if (!is_text && to_lower_case(name).ends_with(".gz") && !to_lower_case(name).ends_with(".json.gz") &&
        !is_utf16(head)) {
      throw ArtifactError::create_ignored("it is not a Lighthouse or WebPageTest result");
    }
    content.runs = parse_document(read_all(stream, limits_.report_bytes), name);
    check_label_sizes(content.runs);
  }

  void check_label_sizes(const std::vector<Run>& runs) const {
    for (const Run& run : runs) {
      if (std::max({run.url.size() + run.stripped_components.size(), run.redirect.size(), run.step.size()}) >
          limits_.label_bytes) {
        throw ArtifactError::create_rejected(
            fmt::format("a URL or step name is over {} bytes long (limits.label_bytes)", limits_.label_bytes));
      }
    }
  }

  // Each layer is counted on its own: a .tgz yields the same bytes once from gzip and once from tar.
  ByteMeter create_byte_counter(std::uint64_t layer) {
    unpacked_bytes_.resize(std::max<std::size_t>(unpacked_bytes_.size(), layer + 1));
    return [this, layer](std::size_t count) {
      unpacked_bytes_[layer] += count;
      if (unpacked_bytes_[layer] > limits_.archive_bytes) {
        throw create_limit_error(limits_.archive_bytes, "bytes once unpacked", "archive_bytes");
      }
      // Deflate cannot exceed this ratio, so only nested compression does.
      constexpr std::uint64_t k_max_ratio = 1100;
      constexpr std::uint64_t k_harmless_bytes = 16'000'000;
      if (packed_bytes_ && unpacked_bytes_[layer] > k_harmless_bytes + k_max_ratio * *packed_bytes_) {
        throw ContainerError(ArtifactError::create_rejected(
            fmt::format("it unpacks to over {} times its size, which no results do", k_max_ratio)));
      }
    };
  }

  static ContainerError create_limit_error(std::uint64_t limit, std::string_view unit, std::string_view setting) {
    return ContainerError(
        ArtifactError::create_rejected(fmt::format("it has over {} {} (limits.{})", limit, unit, setting)));
  }

  const Limits& limits_;
  ArtifactContents members_;
  std::uint64_t members_seen_ = 0;
  bool has_other_files_ = false;
  std::optional<std::uint64_t> packed_bytes_;
  std::vector<std::uint64_t> unpacked_bytes_;
};

}  // namespace

bool is_candidate_file(std::string_view name) {
  if (name == k_done_name) return true;
  std::string lower_name = to_lower_case(name);
  const auto ends_in = [&](std::initializer_list<std::string_view> endings) {
    return std::ranges::any_of(endings, [&](auto ending) { return lower_name.ends_with(ending); });
  };
  if (name.starts_with('.')) return is_candidate_directory(get_archive_stem(name).value_or("."));
  return (ends_in({".json", ".jsonl", ".ndjson", ".html", ".htm", ".gz", ".zip", ".tar", ".tgz"}) ||
          is_unsupported_container(name)) &&
         !ends_in({".trace.json", ".trace.json.gz", ".devtoolslog.json", ".devtoolslog.json.gz"});
}

bool is_candidate_directory(std::string_view name) {
  return !name.starts_with('.') || name == ".lighthouseci" || name == ".unlighthouse";
}

bool is_archive_name(std::string_view name) { return get_archive_stem(name).has_value(); }

std::optional<std::string> get_json_sibling_name(std::string_view name) {
  return is_html_name(name) ? std::optional(std::string(name.substr(0, name.rfind('.'))) + ".json") : std::nullopt;
}

ArtifactContents create_error_contents(std::string_view name, const ArtifactError& cause) {
  ArtifactContents contents(1);
  contents[0].directory = get_archive_stem(name).value_or("");
  set_error(contents[0], name, cause);
  return contents;
}

ArtifactContents parse_artifact(Stream& stream, std::string_view name, const Limits& limits) {
  try {
    return Unpacker(limits).unpack(stream, name);
  } catch (const ContainerError& fault) {
    return create_error_contents(name, fault.get_cause());
  }
}

}  // namespace tidemark
