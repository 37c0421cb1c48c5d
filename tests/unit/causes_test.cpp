#include "diagnosis/causes.h"

#include "catch.h"
#include "messages/reasons.h"

namespace tidemark {
namespace {

TEST_CASE("a file is the same under another version or hash") {
  for (const char* name : {"/app.28.js", "/app.3f9c2a1b.js", "/app-BxKqZpLm.js", "/app-C-x_9aQz.js", "/app-Bcdefghi.js",
                           "/app-deadbeef.js", "/v2/app@1.2.3.js"}) {
    CHECK(get_stable_name(name) == "/app.js");
  }
  CHECK(get_stable_name("/page-checkout.js") != get_stable_name("/page-settings.js"));
  CHECK(get_stable_name("/thumb1.jpg") != get_stable_name("/thumb2.jpg"));
}

TEST_CASE("causes name what grew, largest first, and not what a slower machine explains") {
  const Details usual{.request_bytes = {{"/app.1.js", 60'000}, {"/hero.jpg", 50'000}},
                      .script_cpu_ms = {{"/app.1.js", 200}},
                      .tool_version = "12.0",
                      .benchmark_index = 2000};
  const std::vector<Details> before(5, usual);
  const auto reason_text = [&](const Details& now) {
    return describe(select_causes({Metric::lcp, Status::fail}, find_causes(now, before)));
  };
  Details now = usual;
  now.request_bytes = {{"/hero.jpg", 250'000}, {"/app.2.js", 60'500}, {"/tag.js", 20'000}};
  now.tool_version = "13.0";
  CHECK(reason_text(now) ==
        "/hero.jpg grew by 200 kB to 250 kB; /tag.js is new (20 kB); the tool version changed from 12.0 to 13.0");
  now = usual;
  now.script_cpu_ms = {{"/app.2.js", 400}};
  CHECK(reason_text(now) == "/app.2.js takes 200 ms more CPU time");
  now.benchmark_index = 1000;
  CHECK(reason_text(now).empty());
  CHECK(reason_text(usual).empty());
}

}  // namespace
}  // namespace tidemark
