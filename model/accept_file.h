#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/metric.h"
#include "model/page_selector.h"

namespace tidemark {

constexpr std::string_view k_accept_directory = ".tidemark/accept";

constexpr std::size_t k_max_accept_file_bytes = 1'000'000;

// A decision that is reviewed and merged with the change. docs/pull-requests.md explains the fields.
struct AcceptFile {
  struct Entry {
    PageSelector pages;
    Metrics steps;       // The allowed increase over the base commit. Worse is positive.
    Metrics max_values;  // Absolute limits, independent of the base commit.
    std::vector<Metric> lost;
    std::string redirect, regression;
    bool is_gone = false, is_new = false, is_lighter = false, is_failing = false;
    std::optional<PageSelector> renamed_from;  // The pages whose history `pages` continue.
  };

  std::string reason;
  std::vector<Entry> entries;
};

}  // namespace tidemark
