#include "measure/measurement_loop.h"

#include <algorithm>
#include <array>
#include <random>

#include "evaluation/parameters.h"
#include "history/job_export.h"
#include "measure/collector.h"
#include "util/log.h"

namespace tidemark {

MeasurementLoop::MeasurementLoop(const Project& project, Backend& backend, MeasuredCode code, LazyBuild& control_build)
    : project_(project), backend_(backend), code_(std::move(code)), control_build_(control_build) {
  // The jobs of a matrix share the CI system's id.
  if (code_.manifest.sha)
    code_.manifest.id += fmt::format("{}{:08x}", code_.manifest.id.empty() ? "" : "-", std::random_device()());
}

void MeasurementLoop::collect_pages(const Pages& pages, const std::filesystem::path& checkout, int run_count,
                                    const std::filesystem::path& report_directory) const {
  for (const auto& [device, urls] : pages) {
    collect_reports(project_,
                    {.directory = checkout,
                     .urls = urls.empty() ? project_.settings.measure.urls : std::vector(urls.begin(), urls.end()),
                     .form_factor = device,
                     .run_count = run_count},
                    report_directory);
  }
}

// Returns false if it gave no run.
bool MeasurementLoop::make_attempt(const Plan& plan) {
  const std::size_t number = attempts_.size() + 1;
  project_.report_progress(fmt::format("attempt {}: measuring {}{}", number,
                                       number == 1 ? "every page" : "the undecided pages again",
                                       plan.controlled_pages.empty() ? "" : ", in turn with the base commit"));
  const auto report_directory = work_directory_.get_path() / fmt::format("candidate-{}", number);
  const auto control_directory = work_directory_.get_path() / fmt::format("control-{}", number);
  collect_pages(plan.plain_pages, code_.directory, project_.settings.measure.run_count, report_directory);
  if (!plan.controlled_pages.empty()) {
    std::array sides = {std::pair(code_.directory, report_directory),
                        std::pair(*control_build_.get_directory(), control_directory)};
    for (int round = 0; round < run_count_; ++round) {
      std::ranges::shuffle(sides, std::random_device());
      for (const auto& [checkout, output] : sides) collect_pages(plan.controlled_pages, checkout, 1, output);
    }
  }

  JobFile job_file = parse_reports(report_directory, project_.settings.limits);
  if (job_file.runs.empty()) {
    for (const BadFile& file : job_file.bad_files) log("{}", describe(file));
    return false;
  }
  job_file.control_runs = parse_reports(control_directory, project_.settings.limits).runs;
  // A page that the base commit lacks is new, and not a fault of this build.
  std::erase_if(job_file.control_runs, [](const Run& run) { return !run.is_otherwise_clean(); });
  job_file.manifest = code_.manifest;
  if (code_.manifest.sha || !code_.is_base) job_file.manifest->id += fmt::format("-{}", number);
  backend_.submit(attempts_.emplace_back(std::move(job_file), report_directory, code_.is_base));
  return true;
}

// A local server may have another port in each attempt, so only the first attempt's URLs are ever requested.
void MeasurementLoop::index_first_attempt() {
  const JobFile& raw = attempts_.front().job_file;
  JobFile rewritten = raw;
  rewrite_job_file(rewritten, project_.settings.assignment.rewrites);
  std::map<std::tuple<FormFactor, std::string, std::string>, int> run_counts;
  for (const auto& [run, rewritten_run] : std::views::zip(raw.runs, rewritten.runs)) {
    const FormFactor form_factor = run.lab.form_factor;
    const Device device =
        std::ranges::contains(project_.settings.measure.form_factors, form_factor) ? Device(form_factor) : std::nullopt;
    for (const std::string& url : {run.url, rewritten_run.url})
      loaded_pages_[{std::string(get_name(form_factor)), url}].emplace(device, run.loaded_url);
    run_count_ = std::max(run_count_, ++run_counts[{form_factor, run.url + run.stripped_components, run.step}]);
  }
  if (project_.settings.measure.run_count != 0) run_count_ = project_.settings.measure.run_count;
}

Json MeasurementLoop::load_verdict() {
  Json verdict = Json::parse(backend_.gate({Format::json}).text);
  const auto needs_history = [](const Json& page) { return !page.at("is_suspect").get<bool>(); };
  // The base commit's job may have ended in the meantime.
  if (std::ranges::none_of(verdict.at("undecided"), needs_history) || std::exchange(has_refreshed_, true))
    return verdict;
  backend_.refresh();
  return Json::parse(backend_.gate({Format::json}).text);
}

MeasurementLoop::Plan MeasurementLoop::plan_next_attempt(const Json& verdict) {
  std::map<std::pair<Device, std::string>, bool> pending_pages;  // Whether each needs control runs.
  for (const Json& undecided : verdict.at("undecided")) {
    const bool is_suspect = undecided.at("is_suspect").get<bool>();
    for (const auto& page :
         loaded_pages_[{undecided.at("form_factor").get<std::string>(), undecided.at("url").get<std::string>()}]) {
      const AttemptCounts& counts = attempt_counts_[page];
      const bool needs_controls =
          undecided.at("has_controls").get<bool>() || (!is_suspect && counts.controlled_count == 0);
      if (needs_controls && counts.controlled_count < k_max_attempts && control_build_.get_directory()) {
        pending_pages[page] = true;
      } else if (is_suspect && counts.plain_count < k_max_attempts) {
        pending_pages.try_emplace(page, false);
      }
    }
  }
  Plan plan;
  for (const auto& [page, needs_controls] : pending_pages) {
    (needs_controls ? plan.controlled_pages : plan.plain_pages)[page.first].insert(page.second);
    ++(needs_controls ? attempt_counts_[page].controlled_count : attempt_counts_[page].plain_count);
  }
  return plan;
}

void MeasurementLoop::report_failures(const Json& verdict) {
  for (const Json& check : verdict.at("checks")) {
    const auto get_text = [&](const char* key) {
      return check.at(key).is_string() ? check.at(key).get<std::string>() : "";
    };
    if (get_text("status") == get_name(Status::fail) &&
        reported_failures_.insert(get_text("page") + get_text("lab") + get_text("metric")).second)
      log("fail: {} {}: {}", get_text("page"), get_text("metric"), get_text("reason"));
  }
}

Json MeasurementLoop::run() {
  Plan plan;
  for (const FormFactor form_factor : project_.settings.measure.form_factors) plan.plain_pages[form_factor];
  if (plan.plain_pages.empty()) plan.plain_pages[std::nullopt];
  if (!make_attempt(plan)) return nullptr;
  index_first_attempt();
  for (;;) {
    Json verdict = load_verdict();
    const bool has_failed = verdict.at("exit_code") == std::to_underlying(ExitCode::fail);
    if (verdict.at("undecided").empty() || (has_failed && project_.settings.measure.fail_fast)) return verdict;
    report_failures(verdict);
    plan = plan_next_attempt(verdict);
    if ((plan.plain_pages.empty() && plan.controlled_pages.empty()) || !make_attempt(plan)) return verdict;
  }
}

}  // namespace tidemark
