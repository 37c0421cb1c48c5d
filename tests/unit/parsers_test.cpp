#include <fmt/format.h>

#include <random>

#include "catch.h"
#include "parsers/artifact.h"
#include "parsers/history_file.h"
#include "parsers/page_pattern.h"
#include "parsers/url.h"
#include "util/text.h"

namespace tidemark {
namespace {

ArtifactContent parse(std::string_view bytes, std::string_view name = "result.json") {
  MemoryStream stream(bytes);
  return parse_artifact(stream, name, {}).front();
}

std::string report(std::string_view lcp = "2400", std::string_view extra = "") {
  return fmt::format(R"({{"lighthouseVersion":"12.0.0","requestedUrl":"https://shop.example/",{}
    "fetchTime":"2024-05-01T10:00:00.250Z","audits":{{"other":{{"details":{{"items":[{{"a":[1]}}]}}}},
    "largest-contentful-paint":{{"numericValue":{}}}}},"configSettings":{{"formFactor":"mobile"}}}})",
                     extra, lcp);
}

TEST_CASE("a report that is cut anywhere is incomplete and yields no run") {
  const std::string whole =
      GENERATE(report(), "[" + report() + "," + report("2500") + "]", R"({"lhr":)" + report() + "}");
  REQUIRE(parse(whole).status == ArtifactStatus::ingested);
  for (std::size_t size = 0; size < whole.size(); ++size) {
    CAPTURE(whole.substr(0, size));
    const ArtifactContent content = parse(whole.substr(0, size));
    REQUIRE(content.status == ArtifactStatus::incomplete);
    REQUIRE(content.runs.empty());
  }
}

TEST_CASE("malformed JSON is rejected with its cause") {
  CHECK(parse(report() + ",\n" + report()).reason.contains("more text follows"));
  CHECK(parse("{\"a\": 1,\n}").reason.contains("line 2; look for a stray comma"));
  CHECK(parse("// mine\n{}").reason.contains("no comment"));
  CHECK(parse(report("2400,")).reason.contains("line 3"));
  CHECK(parse(report("1", "\"x\":\"\xE9\",")).reason.contains("UTF-8"));
  CHECK(parse("<html>502 Bad Gateway</html>").reason.contains("web page"));
}

TEST_CASE("a string may end in half an emoji, but not in a part of an escape") {
  const auto get_status_with = [](std::string_view end) {
    return parse(report("1", fmt::format(R"("userAgent":"a{}",)", end))).status;
  };
  const std::string emoji = R"(\ud83d\ude00)";
  for (std::size_t size = 2; size <= emoji.size(); ++size) {
    if (emoji[size - 1] == '\\') continue;  // That would escape the closing quote.
    CAPTURE(size);
    CHECK(get_status_with(emoji.substr(0, size)) ==
          (size % 6 == 0 ? ArtifactStatus::ingested : ArtifactStatus::rejected));
  }
  CHECK(get_status_with(R"(\udxyz)") == ArtifactStatus::rejected);
}

TEST_CASE("a fault between the fields or items that are read is no report") {
  const std::string extra = GENERATE(R"("a" 1,)", R"("a":,)", R"("a":1 "b":2,)", R"(a:1,)", R"("a":1,,)", R"("a"::1,)",
                                     R"("runWarnings":["a",],)", R"("runWarnings":["a"},)", R"("userAgent":"\x",)");
  CAPTURE(extra);
  CHECK(parse(report("2400", extra)).reason.contains("not valid JSON near line 1"));
}

TEST_CASE("white space around punctuation, and brackets in strings, change nothing") {
  std::string spaced;
  for (const char c : report("2400", R"("x":["]}\"[",{},[]],)")) {
    const bool follows_token = spaced.ends_with('"') && c == ':';
    spaced += follows_token ? " \t:\r\n" : std::string(1, c);
  }
  CHECK(parse(spaced).runs.at(0).identity == parse(report()).runs.at(0).identity);
}

TEST_CASE("a list of rows that is given twice counts once") {
  const std::string rows = R"("items":[{"url":"https://shop.example/a.js","transferSize":10}])";
  std::string text = report();
  const std::string_view audits = R"("audits":{)";
  text.insert(text.find(audits) + audits.size(), fmt::format(R"("network-requests":{{"details":{{{0},{0}}}}},)", rows));
  CHECK(parse(text).runs.at(0).metrics[Metric::requests] == 1);
}

TEST_CASE("deep nesting in a part that is skipped does no harm") {
  const std::string nest = std::string(100'000, '[') + std::string(100'000, ']');
  CHECK(parse(report("2400", "\"x\":" + nest + ",")).runs.at(0).metrics[Metric::lcp] == 2400);
}

TEST_CASE("a metric that cannot be true fails its run, and none is clamped") {
  const std::string value = GENERATE("0", "-1", "NaN", "Infinity", "1e999", "3600000", "\"slow\"");
  CAPTURE(value);
  CHECK(parse(report(value)).runs.at(0).outcome == Outcome::failed);
  const Run slow = parse(report("120000")).runs.at(0);
  CHECK(slow.outcome == Outcome::clean);
  CHECK(slow.metrics[Metric::lcp] == 120000);
}

TEST_CASE("a run's identity is what it says, not how it is written") {
  const auto identity = [](const std::string& bytes) { return parse(bytes).runs.at(0).identity; };
  CHECK(identity(report("2400")) == identity(report("\" 2.4e3 \"")));
  CHECK(identity(report()) == identity("<script>window.__LIGHTHOUSE_JSON__ = " + report() + ";</script>"));
  CHECK(identity(report("2400")) != identity(report("2401")));
}

TEST_CASE("page names hold no secret") {
  const auto [url, clean] = GENERATE(table<std::string, std::string>({
      {"HTTPS://user:p@ss@Shop.Example:443", "https://shop.example/"},
      {"http://localhost:41234/a?utm_source=x&gclid=1&q=tea", "http://localhost/a?q=tea"},
      {"http://[::1]:3000/", "http://[::1]/"},
      {"https://a.example:8443/", "https://a.example:8443/"},
      {"https://a.example/?apiKey=1&keyword=2&author=3&X-Amz-Signature=4&API_KEY=5",
       "https://a.example/?keyword=2&author=3"},
      {"https://a.example/?access%5Ftoken=1&PHPSESSID=2&APIToken=3", "https://a.example/"},
      {"https://a.example/?next=%2Fcart%3Ftoken%3Dabc&page=2", "https://a.example/?page=2"},
      {"https://a.example/cart;jsessionid=ABC?x=1", "https://a.example/cart?x=1"},
      {"https://a.example/#section", "https://a.example/"},
      {"https://a.example/#access_token=1", "https://a.example/"},
      {"https://a.example/#/cart?session=1&step=2", "https://a.example/#/cart?step=2"},
      {"https://a.example/?next=/account/password", "https://a.example/?next=/account/password"},
      {"user:secret@a.example/x", "a.example/x"},
  }));
  CHECK(clean_url(url) == clean);
}

TEST_CASE("a random value is kept out of a page's name, whatever it is called") {
  std::mt19937 random(GENERATE(1, 2));
  const std::string_view alphabet = GENERATE("0123456789abcdef", "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567",
                                             "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_");
  int kept = 0;
  for (int trial = 0; trial < 500; ++trial) {
    std::string value(32, ' ');
    for (char& c : value) c = alphabet[random() % alphabet.size()];
    const std::string url = "https://a.example/?t=" + value;
    kept += static_cast<int>((clean_url(url) + extract_stripped_components(url)).contains(value));
  }
  CAPTURE(alphabet);
  CHECK(kept <= 1);  // One in some thousands happens to read as words.
}

TEST_CASE("a UUID is a secret in a query, and in a path where the directory says so") {
  const std::string uuid = "550e8400-e29b-41d4-a716-446655440000";
  const std::string start = GENERATE("?t=", "invite/", "reset-password/");
  CHECK_FALSE(clean_url("https://a.example/" + start + uuid).contains(uuid));
}

TEST_CASE("words stay in a page's name") {
  const std::string url = GENERATE(
      "https://a.example/?q=red+running+shoes+for+women", "https://a.example/?keyword=hats",
      "https://a.example/?c=herren-sportschuhe-schwarz", "https://a.example/?view=productDetailsExpanded",
      "https://a.example/?sku=123456789012345678", "https://a.example/p/Samsung-Galaxy-S24-Ultra-512GB",
      "https://a.example/docs/getElementsByTagNameNS", "https://a.example/order/3f9c2a1b-77e0-4d42-9a1b-3f9c2a1b77e0");
  CHECK(clean_url(url) == url);
}

TEST_CASE("a pattern fits a page") {
  const auto [pattern, page, matches] = GENERATE(table<std::string, std::string, bool>({
      {"/*", "https://a.example/", true},
      {"/", "https://a.example/cart", false},
      {"/", "https://a.example/#/cart", false},
      {"/cart/", "https://a.example/cart?step=1 [Pay]", true},
      {"/cart", "https://a.example/cart/one", false},
      {"/cart?step=1", "https://a.example/cart?step=2", false},
      {"/cart?step=*", "https://a.example/cart?step=2", true},
      {"/cart [Pay]", "https://a.example/cart [Ship]", false},
      {"/blog/*/comments", "https://a.example/blog/one/comments/", true},
      {"/blog/*", "https://a.example/blogs", false},
      {"https://*.example/cart", "https://a.example/cart", true},
      {"https://b.example/*", "https://a.example/cart", false},
      {"*/cart", "https://a.example/cart", true},
      {"http://localhost:3000/", "http://localhost/", true},
      {"http://localhost:3000/", "http://localhost:4000/", false},
      {"/list?key=~1a2b3c", "https://a.example/list?key=~1a2b3c", true},
      {"/list?key=~1a2b3c", "https://a.example/list?key=~ffffff", false},
  }));
  CAPTURE(pattern, page);
  CHECK(matches_page(parse_page_pattern(pattern).value(), page) == matches);
}

TEST_CASE("build.json takes what people type") {
  const auto manifest =
      parse(R"({" SHA ":" 9FCEB02 ","id":4711,"branch":null,"own":[1],"url":"https://ci.example/1?token=x"})",
            "build.json")
          .manifest;
  CHECK(manifest->sha == "9FCEB02");
  CHECK(manifest->id == "4711");
  CHECK(manifest->url == "https://ci.example/1");
}

TEST_CASE("a build.json that would mislabel its runs is refused with the cause") {
  const auto [text, cause] = GENERATE(table<std::string, std::string>({
      {R"({"commit":"9fceb02"})", "write 'sha'"},
      {R"({"sha":"9fceb02","brnach":"cart"})", "write 'branch'"},
      {R"({"sha":"9fceb02","sha":"1234abc"})", "twice"},
      {R"({"time":"01/02/2027"})", "unclear"},
      {R"({"sha":["9fceb02"]})", "text or a number"},
      {R"([{"sha":"9fceb02"}])", "one JSON object"},
  }));
  const ArtifactContent content = parse(text, "build.json");
  CAPTURE(content.reason);
  CHECK(content.reason.contains(cause));
  CHECK_FALSE(content.manifest->readable);
}

TEST_CASE("times are read in their usual spellings") {
  const std::string text = GENERATE("2027-01-02T08:41:17Z", "2027-01-02 08:41:17", "2027-01-02T09:41:17+01:00",
                                    "2027-01-02 03:41:17 -0500", "2027-01-02 08:41:17 UTC", "1798879277",
                                    "1798879277000", "Sat, 02 Jan 2027 08:41:17 GMT", "Sat Jan  2 08:41:17 UTC 2027",
                                    "Sat Jan 2 09:41:17 2027 +0100", "20270102T084117Z", " 2027/01/02 08:41:17 ");
  CAPTURE(text);
  CHECK(format_time(parse_time(text).value()) == "2027-01-02 08:41:17");
}

TEST_CASE("unclear times are refused, and fractions are kept") {
  for (const char* text :
       {"01/02/2027", "02.01.2027", "2027-02-30", "yesterday", "", "27-01-02", "2027-01-02 08:41 CET"}) {
    CAPTURE(text);
    CHECK_FALSE(parse_time(text));
  }
  CHECK(*parse_time("2027-01-02T08:41:17.197123Z") - *parse_time("2027-01-02T08:41:17Z") == Duration(197));
}

TEST_CASE("history files take quoted numbers and other spellings of a metric") {
  CHECK(parse_history("\xEF\xBB\xBF{\"Speed-Index\": [1, \" 2.5\"]}").at(0).values[Metric::speed_index] ==
        std::vector{1.0, 2.5});
  CHECK_THROWS_WITH(parse_history(R"({"inp": [1, null]})"), Catch::Matchers::StartsWith("value 2 of 'inp'"));
  CHECK_THROWS_WITH(parse_history(R"({"imp": [1]})"), Catch::Matchers::EndsWith("the nearest is 'inp'"));
}

TEST_CASE("file names that are not UTF-8 survive the database's spelling") {
  CHECK(escape_bytes("caf\xE9 é") == "caf\\xe9 é");
  CHECK(unescape_bytes("caf\\xe9 é \\x41") == "caf\xE9 é \\x41");
  CHECK(escape_control_characters("a\x1b[31m\n\xC2\x9B") == "a\\x1b[31m\\x0a\\x9b");
}

}  // namespace
}  // namespace tidemark
