#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/run.h"
#include "parsers/json.h"
#include "parsers/lighthouse/result.h"
#include "parsers/webpagetest/view.h"

namespace tidemark {

// Accumulates one WebPageTest response from the fields of its envelope and of `data`, in any order.
class WebPageTestResult {
 public:
  void read_field(json::Key key, json::Value& value);

  // Returns no runs if this is not a test result. Throws ArtifactError for a pending test, an error response or a
  // result without runs.
  std::vector<Run> create_runs();

 private:
  struct View {
    std::string number;
    std::vector<WebPageTestLoad> loads;
  };

  void read_data_field(json::Key key, json::Value& value);
  void read_runs(json::Value& runs);
  void check_status() const;
  [[nodiscard]] std::string format_conditions() const;
  [[nodiscard]] Lab create_lab(const WebPageTestLoad& load) const;
  // Returns a Run for each step with only its page and name, preferably from a successful load.
  [[nodiscard]] std::vector<Run> create_step_templates() const;
  [[nodiscard]] WebPageTestLoad merge_conditions() const;
  [[nodiscard]] Run create_run(WebPageTestLoad& load, Run run) const;

  std::string_view id_, test_url_, url_, location_, from_, version_, browser_;
  LighthouseResult lighthouse_;
  std::optional<double> status_, completed_, latency_ms_, down_kbps_, up_kbps_, screen_width_;
  std::optional<bool> emulated_;
  std::vector<View> views_;
  bool has_status_text_ = false;
  bool has_view_ = false;
  bool has_summary_ = false;
  bool is_xml_form_ = false;
};

}  // namespace tidemark
