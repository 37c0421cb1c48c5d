#include "site/site.h"

#include <algorithm>
#include <span>
#include <string>
#include <utility>

#include "report/links.h"
#include "site/build_page.h"
#include "site/index_page.h"
#include "site/list_pages.h"
#include "site/series_page.h"
#include "storage/read_connection_pool.h"
#include "util/hash.h"

namespace tidemark {

WriteResult SiteWriter::write(const Materializer& materializer, const std::filesystem::path& directory,
                              const SiteProgress& progress) {
  const Settings& settings = materializer.get_settings();
  SiteOutput output(materializer.get_db(), directory, {"series", "builds"}, fingerprints_);
  storage::ReadConnectionPool connection_pool(materializer.get_db(), threads_);
  connection_pool.read([&] {
    const Catalog catalog(materializer.get_db(), settings);
    std::vector<storage::ReadConnectionPool::Task> tasks;
    auto old_rows = std::exchange(rows_, {});
    for (const auto& [name, project] : catalog.get_projects()) {
      for (const Series& series : project.series) {
        const std::string path = get_series_path(series.project, series.page, series.lab);
        auto& rows = rows_[series.id] = std::move(old_rows[series.id]);
        if (output.is_current(path, project.fingerprint)) continue;
        tasks.emplace_back([&, path](storage::Database& db) {
          const auto timelines = load_timelines(db, catalog, series, settings.gate);
          rows = create_page_rows(timelines);
          if (!timelines.empty()) output.write(path, render_series_page(catalog, timelines));
        });
      }
    }

    // Consecutive builds share a task, since each is usually the base of the next.
    constexpr std::size_t k_builds_in_a_task = 128;
    std::vector<const CatalogEntry*> changed;
    for (const CatalogEntry& entry : catalog.get_entries()) {
      if (!output.is_current(entry.get_path(), entry.fingerprint)) changed.push_back(&entry);
    }
    for (std::size_t first = 0; first < changed.size(); first += k_builds_in_a_task) {
      tasks.emplace_back([&, first](storage::Database& db) {
        BuildComparator comparator(db, settings.gate);
        for (const CatalogEntry* entry :
             std::span(changed).subspan(first, std::min(k_builds_in_a_task, changed.size() - first))) {
          output.write(entry->get_path(), render_build_page(db, comparator, catalog, *entry, settings.files_url));
        }
      });
    }
    connection_pool.run(tasks, [&](std::size_t done) { progress(done, tasks.size()); });

    const Months months = group_by_month(catalog);
    for (const auto& [path, entries] : months) {
      Hash fingerprint;
      for (const CatalogEntry& entry : entries) fingerprint.add(entry.fingerprint);
      if (!output.is_current(path, fingerprint.value())) output.write(path, render_month_page(entries));
    }
    output.write("builds/index.html", render_builds_page(catalog, months));
    output.write("changes.html", render_changes_page(materializer.get_db(), catalog));
    output.write("style.css", get_style_sheet());
    output.write("site.js", get_site_script());
    output.write("written.js", render_timestamp_script());
    std::vector<PageRow> all_rows;
    for (const auto& [series, rows] : rows_) all_rows.append_range(rows);
    output.write("index.html",
                 render_index_page(catalog, load_overview(materializer), std::move(all_rows), materializer.now()),
                 SiteOutput::TimestampPolicy::update);
  });
  return output.finish();
}

}  // namespace tidemark
