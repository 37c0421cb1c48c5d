#include <fmt/format.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <thread>

#include "catch.h"
#include "service/directory_watches.h"
#include "service/message_queue.h"
#include "util/files.h"

namespace tidemark {
namespace {

// A temporary drop directory with real inotify watches.
class WatchedDirectory {
 public:
  WatchedDirectory() { add_directory("", Time(), false); }
  WatchedDirectory(const WatchedDirectory&) = delete;
  WatchedDirectory& operator=(const WatchedDirectory&) = delete;
  ~WatchedDirectory() { std::filesystem::remove_all(root); }

  void add_directory(const std::string& name, Time changed, bool is_build_directory) {
    std::filesystem::create_directories(root / name);
    watches.add(root / name, name, changed, is_build_directory);
  }

  std::vector<std::pair<FileEvent::Kind, std::string>> read_file_events() {
    std::vector<std::pair<FileEvent::Kind, std::string>> events;
    for (const RawEvent& raw : read_events(inotify.get())) {
      if (const auto event = watches.interpret(raw)) events.emplace_back(event->kind, event->path);
    }
    return events;
  }

  std::filesystem::path root = std::filesystem::temp_directory_path() / fmt::format("tidemark-watches-{}", getpid());
  FileDescriptor inotify{inotify_init1(IN_NONBLOCK)};
  DirectoryWatches watches{inotify.get()};
};

TEST_CASE("a report is unfinished until it is closed, and other files raise no event") {
  WatchedDirectory drop;
  drop.add_directory("main", Time(), false);
  CHECK(drop.read_file_events() == std::vector{std::pair(FileEvent::Kind::directory, std::string("main"))});
  std::ofstream(drop.root / "main/screenshot.png") << "x";
  std::ofstream report(drop.root / "main/a.json");
  CHECK(drop.read_file_events() ==
        std::vector{std::pair(FileEvent::Kind::unfinished_file, std::string("main/a.json"))});
  report.close();
  CHECK(drop.read_file_events() == std::vector{std::pair(FileEvent::Kind::file, std::string("main/a.json"))});
}

TEST_CASE("a queue overflow asks for a scan of everything") {
  WatchedDirectory drop;
  CHECK(drop.watches.interpret({.watch = -1, .mask = IN_Q_OVERFLOW})->kind == FileEvent::Kind::everything);
}

TEST_CASE("beyond the limit of watches, the oldest branch directory is listed as unwatched") {
  WatchedDirectory drop;
  for (int index = 0; index <= 400; ++index) drop.add_directory(std::to_string(index), Time(Duration(index)), false);
  CHECK(drop.watches.get_unwatched_directories() == std::set<std::string>{"0"});
  CHECK_FALSE(drop.watches.has_unwatched_builds());
}

TEST_CASE("a message that can wait is delivered with the next that cannot") {
  MessageQueue queue;
  queue.post([](MessageBatch& batch) { batch.events.emplace_back(); }, true);
  CHECK_FALSE(queue.has_messages());
  const std::jthread sender([&] { queue.post([](MessageBatch& batch) { batch.is_stopping = true; }); });
  const MessageBatch batch = queue.take(std::chrono::minutes(1));
  CHECK(batch.is_stopping);
  CHECK(batch.events.size() == 1);
  CHECK(queue.take({}).events.empty());
}

TEST_CASE("the state text shows a background task's error until it is cleared") {
  MessageQueue queue;
  queue.set_state("keeping up", true);
  queue.set_last_error(BackgroundTaskId::publishing, "disk full");
  CHECK(queue.get_state() == "in trouble: disk full");
  queue.set_last_error(BackgroundTaskId::publishing, "");
  CHECK(queue.get_state() == "keeping up");
}

}  // namespace
}  // namespace tidemark
