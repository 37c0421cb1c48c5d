#include "labeling/page_namer.h"

#include <libpsl.h>
#include <re2/re2.h>

#include "parsers/url.h"
#include "util/hash.h"
#include "util/text.h"

namespace tidemark {
namespace {

std::string_view strip_scheme(std::string_view url) {
  const auto at = url.find("://");
  return at == std::string_view::npos ? url : url.substr(at + 3);
}

std::string_view get_host(std::string_view url) { return strip_scheme(url).substr(0, strip_scheme(url).find('/')); }

std::string_view strip_www(std::string_view host) { return host.substr(host.starts_with("www.") ? 4 : 0); }

// "shop.example" of "m.shop.example:8443", and "shop.co.uk" of "www.shop.co.uk".
std::string get_registrable_domain(std::string_view url) {
  const std::string host(get_host(url).substr(0, get_host(url).find(':')));
  if (host == "127.0.0.1") return "localhost";
  const bool is_address = !host.empty() && is_digit(host.back());
  const char* domain = is_address ? nullptr : psl_registrable_domain(psl_builtin(), host.c_str());
  return domain == nullptr ? host : domain;
}

std::string_view get_host_and_path(std::string_view url) {
  url = strip_www(strip_scheme(url));
  return url.substr(0, url.size() - (url.ends_with('/') ? 1 : 0));
}

// Lighthouse's default step names contain the host, which must be rewritten like the URL's.
std::string rewrite_step(std::string step, const std::string& url, const std::string& new_url) {
  const std::string quoted(strip_scheme(get_bare_url(url)));
  if (const auto at = step.find(quoted); at != std::string::npos)
    return step.replace(at, quoted.size(), strip_scheme(get_bare_url(new_url)));
  const std::string_view host = get_host(url);
  if (const auto at = step.find(host); !host.empty() && at != std::string::npos)
    step.replace(at, host.size(), get_host(new_url));
  return step;
}

}  // namespace

PageNamer::PageNamer(std::span<const Rewrite> rewrites) {
  Hash hash;
  for (const Rewrite& rule : rewrites)
    rules_.push_back(
        {std::make_shared<re2::RE2>(rule.match), rule.replace, hash.add(rule.match, rule.replace).value()});
}

std::string PageNamer::rewrite(std::string url) const {
  for (const CompiledRule& rule : rules_) re2::RE2::GlobalReplace(&url, *rule.pattern, rule.replacement);
  return url;
}

void PageNamer::rewrite_run(Run& run) const {
  if (rules_.empty()) return;
  const PageNamer namer = skip_applied_rules(run.rewrite_hash);
  const std::string url = std::exchange(run.url, namer.rewrite(run.url));
  if (!run.step.empty()) run.step = rewrite_step(run.step, url, run.url);
  if (!run.redirect.empty()) run.redirect = namer.rewrite(run.redirect);
  run.details = convert_names<std::string>(run.details, [&](const std::string& name) {
    return name.empty() ? name : namer.rewrite_resource_name(url, name);
  });
  run.rewrite_hash = rules_.back().cumulative_hash;
}

PageNamer PageNamer::skip_applied_rules(std::int64_t rewrite_hash) const {
  PageNamer namer = *this;
  const auto last_applied = std::ranges::find(namer.rules_, rewrite_hash, &CompiledRule::cumulative_hash);
  if (last_applied != namer.rules_.end()) namer.rules_.erase(namer.rules_.begin(), last_applied + 1);
  return namer;
}

std::string PageNamer::get_page_name(const std::string& url, const std::string& step,
                                     std::string_view discriminators) const {
  const std::string name = restore_components(rewrite(url), discriminators);
  return step.empty() ? name : name + " [" + rewrite_step(step, url, name) + "]";
}

std::string PageNamer::normalize_redirect(const std::string& url, const std::string& destination) const {
  if (destination.empty()) return {};
  const std::string from = get_bare_url(rewrite(url));
  const std::string to = rewrite(destination);
  // A change from a fragment route to the front page also counts as a redirect.
  if (get_host_and_path(from) == get_host_and_path(to) && (!url.contains("#") || destination != get_bare_url(url)))
    return {};
  if (get_host_and_path(rewrite(url)) == get_host_and_path(to)) return {};
  const bool is_same_host = strip_www(get_host(from)) == strip_www(get_host(to));
  return mask_generated_identifiers(is_same_host ? strip_scheme(to).substr(get_host(to).size()) : to);
}

std::string PageNamer::rewrite_resource_name(const std::string& url, const std::string& name) const {
  if (name.starts_with('/'))
    return get_resource_name(rewrite(url.substr(0, get_path_offset(url)) + name), rewrite(url));
  return rewrite(name);
}

bool leaves_site(std::string_view page, std::string_view redirect) {
  return is_http_url(redirect) && is_http_url(page) && get_registrable_domain(page) != get_registrable_domain(redirect);
}

}  // namespace tidemark
