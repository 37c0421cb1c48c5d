#include "settings/settings.h"

#include "catch.h"
#include "model/job_metadata.h"
#include "settings/accept_file.h"
#include "settings/series_rules.h"

namespace tidemark {
namespace {

Settings load_overrides(std::vector<std::string> overrides) {
  return load_settings("", {.overrides = std::move(overrides)});
}

TEST_CASE("an override applies on top of the saved settings, and is saved with them") {
  const Settings settings = load_settings("[gate]\nwindow = 20\nk = 4", {.overrides = {"gate.k=2.5"}});
  CHECK(settings.gate.window == 20);
  CHECK(settings.gate.k == 2.5);
  CHECK(load_settings(settings.toml).gate == settings.gate);
}

TEST_CASE("an amount may have a unit") {
  const auto [text, metric, expected] =
      GENERATE(table<std::string, Metric, double>({{"lcp.budget=2.5s", Metric::lcp, 2500},
                                                   {"lcp.budget=2500", Metric::lcp, 2500},
                                                   {"bytes.budget=400 kB", Metric::bytes, 400'000},
                                                   {"bytes.budget=1MiB", Metric::bytes, 1'048'576}}));
  CHECK(load_overrides({"metrics." + text}).gate.budgets[metric] == expected);
}

TEST_CASE("an invalid setting is an error that names the cause") {
  const auto [assignment, message] =
      GENERATE(table<std::string, std::string>({{"gate.windw=20", "the nearest is 'gate.window'"},
                                                {"gate.window=4", "from 5 to 1000"},
                                                {"gate.window=12.5", "not a whole number"},
                                                {"gate.rule=plane", "the nearest is 'plain'"},
                                                {"retention.files=30", "needs a unit"},
                                                {"drop.layout={shaa}", "the nearest is {sha}"}}));
  CHECK_THROWS_WITH(load_overrides({assignment}), create_substring_matcher(message));
}

TEST_CASE("a saved key that is no longer known is ignored") {
  CHECK(load_settings("[gate]\nwindow = 20\nretired = true").gate.window == 20);
}

TEST_CASE("portable settings omit what may hold a secret") {
  const std::string text = get_portable_settings(
      "[gate]\nwindow = 20\n[hook]\ncommand = ['notify', 'SECRET']\n[report]\ndir = '/SECRET'\nurl = "
      "'https://p.example/'");
  CHECK_FALSE(text.contains("SECRET"));
  CHECK(load_settings(text).gate.window == 20);
  CHECK(load_settings(text).report_url == "https://p.example/");
}

TEST_CASE("the most specific budget applies, whatever the order") {
  const GateSettings settings = load_settings(R"(
    metrics.lcp.budget = 4000
    pages.budget = [{page = "/blog/launch", lcp = 1000}, {page = "/blog/*", lcp = 2000}])")
                                    .gate;
  const auto get_budget = [&](const std::string& path) {
    return get_series_rules({.page = "https://shop.example" + path}, settings).budgets[Metric::lcp];
  };
  CHECK(get_budget("/blog/launch") == 1000);
  CHECK(get_budget("/blog/other") == 2000);
  CHECK(get_budget("/cart") == 4000);
}

TEST_CASE("a renamed page is gone under its old name and new under its new one") {
  const AcceptFile file = parse_accept_file("reason = 'x'\n[[allow]]\npage = '/old'\nrenamed = '/new'", "a.toml");
  REQUIRE(file.entries.size() == 2);
  CHECK(file.entries[0].is_gone);
  CHECK(file.entries[1].is_new);
  CHECK(file.entries[1].pages.page == "/new");
  CHECK(file.entries[1].renamed_from->page == "/old");
}

TEST_CASE("shards add their pages up, and one that names none may measure any") {
  using Strings = std::vector<std::string>;
  const JobMetadata first{.ancestors = {"aaaaaaa"}, .pages = {"/b"}};
  const JobMetadata merged = merge_shard_metadata(first, {.ancestors = {"bbbbbbb"}, .pages = {"/a"}});
  CHECK(merged.ancestors == Strings{"aaaaaaa"});
  CHECK(merged.pages == Strings{"/a", "/b"});
  CHECK(merge_shard_metadata(first, {}).pages.empty());
  CHECK(override_job_metadata(first, {.ancestors = {"bbbbbbb"}}) ==
        JobMetadata{.ancestors = {"bbbbbbb"}, .pages = {"/b"}});
}

}  // namespace
}  // namespace tidemark
