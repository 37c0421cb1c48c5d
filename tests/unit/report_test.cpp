#include "catch.h"
#include "messages/names.h"
#include "report/accept_file.h"
#include "report/escape.h"
#include "report/render.h"
#include "settings/accept_file.h"

namespace tidemark {
namespace {

GateResult create_failed_result(const std::string& page) {
  const Build build{
      .name = "9fceb02-aaaaaaaa", .project = "default", .branch = "hero", .history = History::branch, .sha = "9fceb02"};
  const storage::CheckRow check{
      .page = page,
      .metric = Metric::bytes,
      .status = Status::fail,
      .value = 740'000,
      .median = 640'000,
      .lower = 608'000,
      .upper = 672'000,
      .reason = "+100 kB",
      .diagnostics = {
          .reason_code = ReasonCode::regression, .summary = "+100 kB", .size = 100'000, .size_bound = 100'200}};
  return {.title = get_build_title(build), .status = Status::fail, .build = build, .checks = {check}};
}

TEST_CASE("values and changes are formatted in the metric's unit") {
  CHECK(format_value(Metric::lcp, 2399.6) == "2400 ms");
  CHECK(format_value(Metric::cls, 0.04) == "0.040");
  CHECK(format_value(Metric::bytes, 999) == "999 B");
  CHECK(format_value(Metric::bytes, 9'940) == "9.9 kB");
  CHECK(format_value(Metric::bytes, 1'250'000) == "1.25 MB");
  CHECK(format_change(Metric::lcp, 2400, 1800) == "-600 ms (-25%)");
  CHECK(format_change(Metric::tbt, 0, 80) == "+80 ms");
}

TEST_CASE("a text table aligns by characters, and omits an empty column") {
  TextWriter text({});
  text.add_table("llr", {{{"PAGE", "LAB", "VALUE"}}, {{"/café", "", "1 ms"}}, {{"/", "", "1200 ms"}}});
  CHECK(text.str() == "  PAGE     VALUE\n  /café     1 ms\n  /      1200 ms\n");
}

TEST_CASE("each escape function leaves text inert") {
  CHECK(escape_markup(R"(<a href="x">&)") == "&lt;a href=&quot;x&quot;&gt;&amp;");
  CHECK(escape_markdown("@team | `x`") == "`@team %7C %60x%60`");
  CHECK(escape_csv("=1+1,\"") == "\"'=1+1,\"\"\"");
  CHECK(quote_for_shell("it's $(x)") == R"('it'\''s $(x)')");
  CHECK(escape_url_path("a b/#") == "a%20b/%23");
}

TEST_CASE("no format of a verdict passes markup or control characters through") {
  const Format format = GENERATE(Format::text, Format::json, Format::markdown, Format::junit);
  const std::string output = render(create_failed_result("https://shop.example/<script>\x1b[2J"), {format});
  CHECK(output.contains("shop.example"));
  CHECK_FALSE(output.contains("\x1b"));
  if (format == Format::junit) CHECK_FALSE(output.contains("<script>"));
  if (format == Format::markdown) CHECK(output.contains("`https://shop.example/%3Cscript>"));
}

TEST_CASE("the suggested accept file parses, and covers the upper bound of the failure") {
  const auto suggested = suggest_accept_file(create_failed_result("https://shop.example/\"cart\""));
  REQUIRE(suggested);
  CHECK(suggested->path == ".tidemark/accept/hero-9fceb02.toml");
  const AcceptFile file = parse_accept_file(suggested->text, suggested->path);
  REQUIRE(file.entries.size() == 1);
  CHECK(file.entries[0].pages.page == "/\"cart\"");
  CHECK(file.entries[0].steps[Metric::bytes] == 101'000);
}

TEST_CASE("the exit code is that of the worst project, and --allow-suspect changes only 4") {
  GateResult result{.status = Status::suspect};
  CHECK(result.get_exit_code() == ExitCode::retry);
  result.exit_code_policy.suspect = true;
  CHECK(result.get_exit_code() == ExitCode::ok);
  result.other_projects.push_back({.status = Status::broken});
  CHECK(result.get_exit_code() == ExitCode::unjudged);
  result.other_projects.push_back({.status = Status::fail});
  CHECK(result.get_exit_code() == ExitCode::fail);
}

}  // namespace
}  // namespace tidemark
