#pragma once

#include <string>
#include <thread>

#include "cli/commands.h"
#include "commands/ingest_synchronizer.h"
#include "materialize/materializer.h"
#include "parsers/history_file.h"

namespace tidemark {

// Opens the database for a command that uses the saved settings. --config applies only if the database is new.
struct OpenDatabase {
  OpenDatabase(const Arguments& arguments, storage::Access access);

  storage::Database db;
  Materializer materializer{db};
};

// Ingests pending files if `build` is not in the database yet.
void synchronize_if_absent(OpenDatabase& opened, const BuildQuery& build);

// Writes to stdout. Throws an Error if that fails, so that truncated output never has exit code 0.
void print(const std::string& text);

// Parses a date, or a duration such as "7d" before now.
Time parse_time_option(std::string_view flag, const std::string& text);

std::vector<PageHistory> read_history(const std::string& file);

// A progress line on stderr that is rewritten in place and cleared at the end. It is shown only on a terminal.
class Progress {
 public:
  Progress() = default;
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { clear(); }

  void show(const std::string& text);
  void clear();
  ReadProgress create_read_callback();

 private:
  SteadyClock::time_point next_ = SteadyClock::now() + std::chrono::milliseconds(300);
  bool is_shown_ = false;
};

// Shows `what` and the elapsed time until the returned thread is destroyed.
std::jthread show_while_busy(std::string what);

}  // namespace tidemark
